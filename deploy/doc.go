// Package deploy holds what docker-compose.yml mounts, a Grafana dashboard and
// Prometheus rules. Its only code is the tests that run them.
package deploy
