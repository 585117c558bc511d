apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [settings.yaml, migrate.yaml, criteria.yaml, photos.yaml, trainers.yaml]
# Add a `newName` to each, for the registry that you pushed it to.
images:
  - {name: palate, newTag: 0.2.0}
  - {name: palate-criteria-trainer, newTag: 0.2.0}
  - {name: palate-photos-trainer, newTag: 0.2.0}
