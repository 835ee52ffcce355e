<!-- Nothing is wrong: true estimates, steady jobs, one version and small buffers. -->
<scenario>
  <config><max_wus_to_send>50</max_wus_to_send></config>
  <app>
    <name>app</name>
    <fpops>1e13</fpops>
    <version/>
  </app>
  <hosts><model>desktop</model><count>40</count></hosts>
</scenario>
