"""The web server: the pages, the HTTP API, the participant's page, and the gate in front of them all."""
