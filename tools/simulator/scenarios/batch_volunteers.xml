<!-- 20,000 jobs of 2 hours with a quorum of 2, on 2,000 volunteers' computers.
     Their speeds, and their periods on and off, have the distributions that ComBoS fitted to
     measurements: see parameters.xml in https://github.com/arcos-combos/combos. -->
<scenario>
  <days>30</days><history_days>2</history_days><step_seconds>300</step_seconds>
  <config>
    <!-- As `allot init` writes it, but a project of this size has its hosts call less often. -->
    <max_wus_to_send>50</max_wus_to_send><daily_result_quota>500</daily_result_quota>
    <min_sendwork_interval>6</min_sendwork_interval><resend_lost_results/><send_result_abort/>
    <next_rpc_delay>3600</next_rpc_delay><allot_life_cycle/>
  </config>
  <app><name>app</name><fpops>4.15e13</fpops><spread>0.1</spread><version/></app>
  <hosts>
    <count>2000</count><gflops>5.767</gflops><exponential_speeds/>
    <periods>
      <on_shape>0.393</on_shape><on_scale>2.964</on_scale>
      <off_mu>-0.586</off_mu><off_sigma>2.444</off_sigma>
    </periods>
  </hosts>
  <batch><jobs>20000</jobs><quorum>2</quorum><day>4</day></batch>
</scenario>
