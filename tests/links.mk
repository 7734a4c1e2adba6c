# Linked GPUs under random load, on the layouts that need a Slurm socket for each group.

LINKED_STARTS ?= 500
SEED ?= 1

.PHONY: links

links: all
	@tests/dependencies demo
	$(PYTHON) tests/links.py --starts $(LINKED_STARTS) --seed $(SEED)
