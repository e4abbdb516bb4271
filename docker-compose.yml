# docker compose up           one wardcast, one NATS server and ClickHouse
# docker compose up cluster   three wardcast processes on three NATS servers, and ClickHouse
#
# Put the four secrets in .env first; docs/deployment.md shows how.
name: wardcast

x-wardcast: &wardcast
  build: .
  restart: unless-stopped
  command: [serve, --data, /data, --listen, "0.0.0.0:8080", --config, /etc/wardcast/wardcast.yml]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-wardcast-config: &wardcast-config ./deploy/wardcast.yml:/etc/wardcast/wardcast.yml:ro

x-nats: &nats
  image: nats:2.15.3-alpine
  restart: unless-stopped
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8222/healthz?js-enabled-only=true"]
    interval: 5s
    retries: 12

x-nats-config: &nats-config ./deploy/nats:/etc/wardcast:ro

# NATS parses a variable as configuration, so a password needs quotes of its own.
x-nats-passwords: &nats-passwords
  NATS_PASSWORD: '"${NATS_PASSWORD:?set it in .env}"'
  NATS_FEED_PASSWORD: '"${NATS_FEED_PASSWORD:?set it in .env}"'

x-node: &node
  <<: *nats
  profiles: [cluster]
  environment:
    <<: *nats-passwords
    NATS_ROUTES: >-
      ["nats://route:${NATS_PASSWORD}@nats-1:6222",
      "nats://route:${NATS_PASSWORD}@nats-2:6222",
      "nats://route:${NATS_PASSWORD}@nats-3:6222"]

x-healthy: &healthy {condition: service_healthy}
# Paging does not wait for the store.
x-started: &started {condition: service_started}

services:
  wardcast:
    <<: *wardcast
    environment:
      WARDCAST_TOKEN: ${WARDCAST_TOKEN:?set it in .env}
      WARDCAST_NATS: nats://wardcast:${NATS_PASSWORD}@nats:4222
      WARDCAST_CLICKHOUSE: clickhouse://wardcast:${CLICKHOUSE_PASSWORD}@clickhouse:9000/wardcast
    ports: ["127.0.0.1:8080:8080"]
    volumes: [*wardcast-config, "wardcast:/data"]
    depends_on: {nats: *healthy, clickhouse: *started}

  nats:
    <<: *nats
    command: [--config, /etc/wardcast/single.conf]
    environment: *nats-passwords
    ports: ["127.0.0.1:4222:4222"]
    volumes: [*nats-config, "nats:/data"]

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    restart: unless-stopped
    environment:
      CLICKHOUSE_USER: wardcast
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in .env}
      CLICKHOUSE_READER_PASSWORD: ${CLICKHOUSE_READER_PASSWORD:-}
    ports: ["127.0.0.1:8123:8123", "127.0.0.1:9000:9000"]
    volumes:
      - clickhouse:/var/lib/clickhouse
      # ClickHouse reads only names that end in .xml, so the user exists only if it has a password.
      - ./deploy/clickhouse-reader.xml:/etc/clickhouse-server/users.d/reader${CLICKHOUSE_READER_PASSWORD:+.xml}:ro
    ulimits: {nofile: {soft: 262144, hard: 262144}}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8123/ping"]
      interval: 5s
      retries: 24

  cluster:
    <<: *wardcast
    profiles: [cluster]
    deploy: {replicas: 3}
    environment:
      WARDCAST_TOKEN: ${WARDCAST_TOKEN}
      WARDCAST_NATS: "nats://wardcast:${NATS_PASSWORD}@nats-1:4222,\
        nats://wardcast:${NATS_PASSWORD}@nats-2:4222,\
        nats://wardcast:${NATS_PASSWORD}@nats-3:4222"
      WARDCAST_CLICKHOUSE: clickhouse://wardcast:${CLICKHOUSE_PASSWORD}@clickhouse:9000/wardcast_cluster
    ports: ["127.0.0.1:8081-8083:8080"]
    volumes: [*wardcast-config]
    depends_on: {nats-1: *healthy, nats-2: *healthy, nats-3: *healthy, clickhouse: *started}

  nats-1:
    <<: *node
    command: [--config, /etc/wardcast/cluster.conf, --name, nats-1]
    ports: ["127.0.0.1:4231:4222"]
    volumes: [*nats-config, "nats-1:/data"]

  nats-2:
    <<: *node
    command: [--config, /etc/wardcast/cluster.conf, --name, nats-2]
    ports: ["127.0.0.1:4232:4222"]
    volumes: [*nats-config, "nats-2:/data"]

  nats-3:
    <<: *node
    command: [--config, /etc/wardcast/cluster.conf, --name, nats-3]
    ports: ["127.0.0.1:4233:4222"]
    volumes: [*nats-config, "nats-3:/data"]

volumes:
  wardcast:
  clickhouse:
  nats:
  nats-1:
  nats-2:
  nats-3:
