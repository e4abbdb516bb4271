<!-- A user for Grafana and planners, who can read wardcast's tables and change nothing. -->
<clickhouse>
  <users>
    <reader>
      <password from_env="CLICKHOUSE_READER_PASSWORD"/>
      <networks><ip>::/0</ip></networks>
      <profile>default</profile>
      <quota>default</quota>
      <grants>
        <query>GRANT SELECT ON wardcast.*</query>
        <query>GRANT SELECT ON wardcast_cluster.*</query>
      </grants>
    </reader>
  </users>
</clickhouse>
