# /usr/share/doc/wardcast/docs/configuration.md lists every setting, and examples/wardcast.yaml beside it shows many.
# Keep secrets in wardcast.env, and write them here as a dollar sign and the name in braces.
# After a change, run `systemctl reload wardcast`, and read the outcome with `journalctl -u wardcast`.

# Set your hospital's zone. Until then, a time that has no offset is rejected.
# zone: Europe/London

# Where people reach the service. Links in pages lead here.
# public_url: https://wardcast.example.org

# Begin with a silent trial: docs/pilot.md.
# trial: true

# Until there is a channel, alerts show only on the pages.
# channels:
#   nurse-call:
#     webhook: {url: "https://nursecall.example.org/wardcast"}
