"""The photos to review, the suggestions for them, and the decisions. `web.review` shows them."""
