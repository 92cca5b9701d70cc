<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only resolves Paimon's connector. Spark's own jars come with PySpark: see ../requirements.txt. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sqlite-paimon</groupId>
  <artifactId>spark-driver</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <paimon.version>2.1.0</paimon.version>
  </properties>

  <dependencies>
    <!-- This jar holds all of Paimon. -->
    <dependency>
      <groupId>org.apache.paimon</groupId>
      <artifactId>paimon-spark-4.0_2.13</artifactId>
      <version>${paimon.version}</version>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
