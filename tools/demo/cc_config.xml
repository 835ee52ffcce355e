<!-- For a BOINC client that talks to a project on loopback and to nobody else. -->
<cc_config>
  <log_flags>
    <sched_op_debug>1</sched_op_debug>
  </log_flags>
  <options>
    <dont_contact_ref_site>1</dont_contact_ref_site>
    <max_file_xfers>32</max_file_xfers>
    <max_file_xfers_per_project>32</max_file_xfers_per_project>
    <no_gpus>1</no_gpus>
    <report_results_immediately>1</report_results_immediately>
    <skip_cpu_benchmarks>1</skip_cpu_benchmarks>
  </options>
</cc_config>
