<?xml version="1.0"?>
<!-- A cascade in OpenCV's layout, small enough to read. It finds bright spots on a dark ground. -->
<opencv_storage>
<cascade type_id="opencv-cascade-classifier">
  <stageType>BOOST</stageType>
  <featureType>HAAR</featureType>
  <height>12</height>
  <width>12</width>
  <stageParams><maxWeakCount>2</maxWeakCount></stageParams>
  <featureParams><maxCatCount>0</maxCatCount></featureParams>
  <stageNum>1</stageNum>
  <stages>
    <_>
      <stageThreshold>1.5</stageThreshold>
      <weakClassifiers>
        <_><internalNodes>0 -1 0 0.5</internalNodes><leafValues>0 1</leafValues></_>
        <_><internalNodes>0 -1 1 0.5</internalNodes><leafValues>0 1</leafValues></_>
      </weakClassifiers>
    </_>
  </stages>
  <features>
    <_><rects><_>0 3 12 6 -1.</_><_>4 3 4 6 3.</_></rects></_>
    <_><rects><_>3 0 6 12 -1.</_><_>3 4 6 4 3.</_></rects></_>
  </features>
</cascade>
</opencv_storage>
