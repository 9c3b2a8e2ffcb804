# The .deb. scripts/package sets the variables.
name: edrbench
arch: ${ARCH}
version: ${VERSION}
version_schema: none
maintainer: ${MAINTAINER}
section: electronics
depends: [systemd | systemd-sysusers]
suggests: [can-utils, prometheus]
description: |
  hunts for timing faults in an Event Data Recorder over CAN
  A daemon for a hardware-in-the-loop bench. It plays a small event and then a
  crash as CAN frames, reads the record back over UDS, judges it, and searches
  for the timings at which the recorder fails.
contents:
  - {src: "${STAGED}", dst: /usr, type: tree, expand: true}
  - {src: configs/systemd/bench.yaml, dst: /etc/edrbench/bench.yaml, type: config, file_info: {mode: 0644}}
scripts: {postinstall: configs/debian/postinst, preremove: configs/debian/prerm, postremove: configs/debian/postrm}
