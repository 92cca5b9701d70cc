<?xml version="1.0" encoding="UTF-8"?>
<!-- Maven only resolves the driver's class path; jvm.py compiles and starts it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sqlite-paimon</groupId>
  <artifactId>java-driver</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <paimon.version>2.1.0</paimon.version>
    <!-- The last release whose test jar is published. It runs only beside the bundle of the same release. -->
    <rest-server.version>2.0.0</rest-server.version>
    <hadoop.version>3.3.6</hadoop.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.paimon</groupId>
      <artifactId>paimon-bundle</artifactId>
      <version>${paimon.version}</version>
    </dependency>
    <!-- Paimon's Parquet and ORC code needs Hadoop's classes even on a local disk. -->
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-api</artifactId>
      <version>${hadoop.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-runtime</artifactId>
      <version>${hadoop.version}</version>
    </dependency>
    <!-- Paimon's own REST catalog server, and what it needs. -->
    <dependency>
      <groupId>org.apache.paimon</groupId>
      <artifactId>paimon-core</artifactId>
      <version>${rest-server.version}</version>
      <classifier>tests</classifier>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.squareup.okhttp3</groupId>
      <artifactId>mockwebserver</artifactId>
      <version>4.12.0</version>
    </dependency>
    <!-- Avro's xz codec. -->
    <dependency>
      <groupId>org.tukaani</groupId>
      <artifactId>xz</artifactId>
      <version>1.9</version>
    </dependency>
    <!-- Silences logging. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
