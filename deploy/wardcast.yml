# The configuration that docker-compose.yml mounts; docs/configuration.md lists every setting.

# Where people reach the service. Links in pages lead here.
public_url: http://localhost:8080

access:
  # Compose publishes the port on the host's loopback only. To serve a network,
  # put a proxy that provides TLS in front of it.
  proxy: true
