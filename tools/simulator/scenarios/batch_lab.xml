<!-- 200 jobs of 10 minutes on 8 desktops, of which the fastest is four times the slowest. -->
<scenario>
  <days>21</days><history_days>2</history_days><step_seconds>20</step_seconds>
  <config>
    <!-- As `allot init` writes it for a public project. -->
    <max_wus_to_send>50</max_wus_to_send><daily_result_quota>500</daily_result_quota>
    <min_sendwork_interval>6</min_sendwork_interval><resend_lost_results/><send_result_abort/>
    <next_rpc_delay>300</next_rpc_delay><allot_life_cycle/>
  </config>
  <app><name>app</name><fpops>1.8e12</fpops><spread>0.1</spread><version/></app>
  <hosts>
    <count>8</count><gflops>3</gflops><speed_range>4</speed_range>
    <nights_off>0.3</nights_off><vanishing>0.125</vanishing>
  </hosts>
  <batch><jobs>200</jobs><day>4</day></batch>
</scenario>
