<!-- Jobs take a twentieth of their estimate, which Allot is slow to believe. -->
<scenario>
  <days>14</days>
  <config><max_wus_to_send>50</max_wus_to_send></config>
  <app>
    <name>app</name>
    <fpops>1e14</fpops><true_ratio>0.05</true_ratio><spread>0.2</spread>
    <version/>
  </app>
  <hosts><model>desktop</model><count>30</count></hosts>
</scenario>
