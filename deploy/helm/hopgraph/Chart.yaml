apiVersion: v2
name: hopgraph
description: A distributed graph database that speaks SPARQL and DQL
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
keywords: [graph, database, sparql, dql]
annotations:
  licenses: Apache-2.0
