<?xml version="1.0" encoding="UTF-8"?>
<!-- Hadoop's S3A, and the AWS SDK that it names. The caller sets hadoop.version to PySpark's. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sparkmr</groupId>
  <artifactId>test-s3a</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-aws</artifactId>
      <version>${hadoop.version}</version>
    </dependency>
  </dependencies>
</project>
