<configuration>
  <appender name="output" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <filter class="ch.qos.logback.classic.filter.ThresholdFilter"><level>${howdah.log.threshold:-TRACE}</level></filter>
    <encoder><pattern>%d{ISO8601} %-5level %logger{0}: %msg%n</pattern></encoder>
  </appender>
  <!-- They would log every health probe. -->
  <logger name="org.apache.zookeeper.server.NettyServerCnxn" level="WARN"/>
  <logger name="org.apache.zookeeper.server.NIOServerCnxn" level="WARN"/>
  <root level="${howdah.log.level:-INFO}"><appender-ref ref="output"/></root>
  <include optional="true" resource="loggers.xml"/>
</configuration>
