PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
BENCH := .venv-bench/bin/python
DATA = $(or $(SPARRING_DATA),$(error Set SPARRING_DATA to the folder of public data))

.PHONY: run test test-all lint install bench

run: install
	$(BIN)/sparring train connect-four --minutes 1

test: install
	$(PYTEST) -m "not slow"

test-all: install
	$(PYTEST)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev]"
	touch $@

# `make bench GROUP=search` measures one group of docs/performance.md.
GROUPS := strength long-run games big-games cards uncompiled studies negotiation armada dialogue self-play playouts \
	search serving crashes cluster interfaces data own-network gymnasium
strength = connect_four.py $(DATA)/connect-four --minutes 1 + connect_four.py $(DATA)/connect-four
long-run = connect_four.py $(DATA)/connect-four --minutes 1 5 --seeds 0 \
	+ connect_four.py $(DATA)/connect-four --minutes 30 --seeds 0
games = tic_tac_toe.py + opponents.py russian-checkers + opponents.py othello + pig.py
big-games = engines.py go --minutes 10 + engines.py go --minutes 30 \
	+ engines.py othello --minutes 5 + engines.py backgammon --minutes 30 \
	+ engines.py chess --minutes 30 + engines.py 2048 --minutes 10
cards = solving.py + cards.py small --minutes 0.25 + cards.py network leduc-poker \
	+ cards.py network liars-dice --minutes 10 + cards.py regrets + cards.py hearts --minutes 10
uncompiled = uncompiled.py workers $(GAMES) + uncompiled.py search + uncompiled.py table
studies = studies.py known + studies.py planted + studies.py fair
negotiation = negotiation.py
armada = armada_figures.py commands + armada_figures.py agent + armada_figures.py lifetime
dialogue = dialogue_figures.py $(DATA)/dialogue/dealornodeal train play sorting reading
self-play = self_play.py + spatial.py
playouts = playouts.py
search = search.py
serving = serving.py + pdn_reader.py
crashes = kills.py $(DATA)/dialogue/dealornodeal
cluster = cluster.py
interfaces = interfaces.py $(DATA) --cold
data = data_layer.py
own-network = own_network.py
gymnasium = maskable_ppo.py

bench: $(if $(filter $(GROUP),$(GROUPS)),.venv-bench/.installed)
	$(if $(filter $(GROUP),$(GROUPS)),,$(error Choose GROUP from: $(GROUPS)))
	$(BENCH) benchmarks/$(subst $() + , && $(BENCH) benchmarks/,$($(GROUP)))

# The peers bring many libraries of their own, so they get an environment apart.
.venv-bench/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-bench
	$(BENCH) -m pip install --constraint constraints.txt --editable ".[bench]"
	$(BENCH) -m pip install --no-deps LiteEFG  # its neural part would hold JAX back
	touch $@
