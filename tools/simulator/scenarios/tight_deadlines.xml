<!-- Long, erratic jobs whose deadline leaves little room, on part-time and shared hosts. -->
<scenario>
  <config><max_wus_to_send>50</max_wus_to_send></config>
  <app>
    <name>app</name>
    <fpops>1.5e14</fpops><spread>0.5</spread><deadline_days>2</deadline_days>
    <version/>
  </app>
  <hosts><model>laptop</model><count>20</count><availability>0.3</availability></hosts>
  <hosts><model>desktop</model><count>20</count><share>0.3</share><buffer_days>1</buffer_days></hosts>
</scenario>
