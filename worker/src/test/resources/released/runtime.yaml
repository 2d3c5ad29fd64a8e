apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {username: ferry, password: pg-local-4711}
---
apiVersion: tableferry.io/v1alpha1
kind: IntegrationRuntime
metadata: {name: default}
spec:
  connections:
    - {name: source, type: PostgreSQL, url: "jdbc:postgresql://127.0.0.1:15271/source", secretName: login}
    - {name: target, type: PostgreSQL, url: "jdbc:postgresql://127.0.0.1:15271/target", secretName: login}
