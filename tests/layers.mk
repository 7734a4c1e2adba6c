# The part of `make lint` that keeps the folders in their order and size; see docs/architecture.md.

.PHONY: lint-layers lint-budget
lint: lint-layers lint-budget

lint-layers: lint-warnings
	tests/layers $(BUILD)/werror

lint-budget:
	tests/budget
