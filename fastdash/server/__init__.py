"""The dashboard's server: running experiments, the HTTP API and its guards."""
