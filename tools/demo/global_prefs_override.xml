<!-- Compute at once, however busy the machine is. With no buffer, any deadline can be met. -->
<global_preferences>
  <run_on_batteries>1</run_on_batteries>
  <run_if_user_active>1</run_if_user_active>
  <suspend_cpu_usage>0</suspend_cpu_usage>
  <work_buf_min_days>0</work_buf_min_days>
  <work_buf_additional_days>0</work_buf_additional_days>
  <disk_max_used_pct>100</disk_max_used_pct>
  <disk_min_free_gb>0.1</disk_min_free_gb>
</global_preferences>
