<?xml version="1.0" encoding="utf-8"?>
<!-- The same talk as /json. -->
<slideshow title="A scheduler in two slides" date="any day" author="gort">
  <slide type="all">
    <title>Who goes first?</title>
  </slide>
  <slide type="all">
    <title>One rule</title>
    <item>The job that has had the <em>least</em> CPU</item>
    <item/>
    <item>Nothing starves</item>
  </slide>
</slideshow>
