# The secret `palate` holds PALATE_DATABASE_URL and the store's AWS_* keys: see docs/deployment.md.
apiVersion: v1
kind: ConfigMap
metadata: {name: palate}
data:
  PALATE_STORE_URL: s3://palate
  PALATE_CRITERIA_URL: http://palate-criteria:8002
  AWS_REGION: us-east-1
