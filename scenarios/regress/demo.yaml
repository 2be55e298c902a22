# The tests hold this folder's scenarios to baseline.json. After a change that is meant to move them:
#   dlavp regress scenarios/regress/*.yaml --baseline scenarios/regress/baseline.json --update
extends: ../demo.yaml
workload: {limit: 50, calibration_limit: 16}
