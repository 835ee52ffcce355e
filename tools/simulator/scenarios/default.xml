<!-- Three apps and 150 hosts over six weeks, with a little of everything that goes wrong. -->
<scenario>
  <days>42</days>
  <joining_days>14</joining_days>
  <lost_replies>0.02</lost_replies>

  <!-- What a new stock project has, and resending for both. -->
  <config>
    <max_wus_to_send>50</max_wus_to_send>
    <daily_result_quota>500</daily_result_quota>
    <resend_lost_results/>
  </config>

  <!-- Well estimated and steady. A faster build comes out in the fourth week. -->
  <app>
    <name>steady</name>
    <fpops>3e13</fpops>
    <spread>0.1</spread>
    <deadline_days>7</deadline_days>
    <version><speed>1</speed></version>
    <version><plan_class>sse3</plan_class><speed>1.3</speed></version>
    <version>
      <plan_class>sse3</plan_class><number>101</number><speed>1.6</speed>
      <release_day>24</release_day>
    </version>
  </app>

  <!-- Jobs take five times their estimate on average, with a heavy tail; a few end in seconds.
       The build that looks faster is slower. -->
  <app>
    <name>erratic</name>
    <fpops>4e12</fpops>
    <true_ratio>5</true_ratio>
    <spread>0.8</spread>
    <early_exits>0.05</early_exits>
    <bound_ratio>50</bound_ratio>
    <deadline_days>4</deadline_days>
    <version><speed>1</speed></version>
    <version><plan_class>sse3</plan_class><speed>0.6</speed></version>
  </app>

  <!-- The OpenCL version looks slower than the CUDA one, and is ten times faster. -->
  <app>
    <name>gpu</name>
    <fpops>2e14</fpops>
    <spread>0.2</spread>
    <deadline_days>3</deadline_days>
    <version><plan_class>cuda_fermi</plan_class><speed>0.005</speed></version>
    <version><plan_class>opencl_nvidia_101</plan_class><speed>0.05</speed></version>
  </app>

  <hosts>
    <model>desktop</model><count>25</count><cpus>4</cpus><gflops>3.5</gflops>
    <vanishing>0.1</vanishing>
    <app>steady</app>
  </hosts>
  <hosts>
    <model>desktop</model><count>20</count><cpus>4</cpus><gflops>3.5</gflops>
    <buffer_days>0.5</buffer_days><extra_days>1</extra_days><vanishing>0.1</vanishing>
    <app>erratic</app>
  </hosts>
  <hosts>
    <model>laptop</model><count>15</count><cpus>2</cpus><gflops>2.5</gflops>
    <availability>0.3</availability><vanishing>0.2</vanishing>
    <app>steady</app>
  </hosts>
  <hosts>
    <model>laptop</model><count>15</count><cpus>2</cpus><gflops>2.5</gflops>
    <availability>0.5</availability><buffer_days>0.25</buffer_days><extra_days>1</extra_days>
    <app>erratic</app>
  </hosts>
  <!-- Shared with other projects. -->
  <hosts>
    <model>workstation</model><count>15</count><cpus>8</cpus><gflops>4.5</gflops>
    <share>0.25</share><buffer_days>1</buffer_days><extra_days>2</extra_days>
    <app>steady</app>
  </hosts>
  <hosts>
    <model>workstation</model><count>15</count><cpus>8</cpus><gflops>4.5</gflops>
    <share>0.5</share><buffer_days>0.5</buffer_days><extra_days>1.5</extra_days>
    <app>erratic</app>
  </hosts>
  <!-- Clients that cannot be told to drop their DCF. -->
  <hosts>
    <model>veteran</model><count>15</count><cpus>2</cpus><gflops>1.5</gflops>
    <client>61234</client><extra_days>1</extra_days>
    <app>erratic</app>
  </hosts>
  <hosts>
    <model>gaming</model><count>20</count><cpus>4</cpus><gflops>3.5</gflops>
    <gpus>1</gpus><gpu_gflops>2000</gpu_gflops><availability>0.7</availability>
    <app>steady</app><app>gpu</app>
  </hosts>
  <hosts>
    <model>cruncher</model><count>10</count><cpus>8</cpus><gflops>4</gflops>
    <gpus>2</gpus><gpu_gflops>4000</gpu_gflops><buffer_days>0.5</buffer_days>
    <app>steady</app><app>gpu</app>
  </hosts>
</scenario>
