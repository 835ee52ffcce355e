<!-- Three overlapping batches of 2,000 jobs of 30 minutes, on 150 hosts. -->
<scenario>
  <days>21</days><history_days>2</history_days><step_seconds>60</step_seconds>
  <config>
    <!-- As `allot init` writes it for a public project. -->
    <max_wus_to_send>50</max_wus_to_send><daily_result_quota>500</daily_result_quota>
    <min_sendwork_interval>6</min_sendwork_interval><resend_lost_results/><send_result_abort/>
    <next_rpc_delay>300</next_rpc_delay><allot_life_cycle/>
  </config>
  <app><name>app</name><fpops>5.4e12</fpops><spread>0.1</spread><version/></app>
  <hosts><count>100</count><gflops>3</gflops><speed_range>2</speed_range><vanishing>0.05</vanishing></hosts>
  <hosts>
    <count>50</count><gflops>3</gflops><speed_range>2</speed_range><vanishing>0.05</vanishing>
    <share>0.5</share>
  </hosts>
  <batch><jobs>2000</jobs><day>4</day></batch>
  <batch><jobs>2000</jobs><day>4.04</day></batch>
  <batch><jobs>2000</jobs><day>4.08</day></batch>
</scenario>
