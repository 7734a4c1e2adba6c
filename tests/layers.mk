# The part of `make lint` that keeps the folders in their order; see docs/architecture.md.

.PHONY: lint-layers
lint: lint-layers

lint-layers: lint-warnings
	tests/layers $(BUILD)/werror
