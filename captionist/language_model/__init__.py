"""SmolVLM's language model in Keras: its layers, their conversion to LiteRT, and fine-tuning with LoRA."""
