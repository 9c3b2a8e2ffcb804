# A Prometheus on the bench's own machine. To use one that you have, copy the job and the rule file.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - edrbench.rules.yml

scrape_configs:
  # The rules look for this job name.
  - job_name: edrbench
    static_configs:
      - targets: ["127.0.0.1:9732"]
