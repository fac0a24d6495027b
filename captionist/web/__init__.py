"""The service, the app and the review page, which share one web server."""
