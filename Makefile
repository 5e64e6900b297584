# Each target sets up the virtual environment that it needs, under .venv/.
PYTHON ?= python3
BENCHMARKS ?= crawl rank dataset build search match quality serve country sql commands sizing spark
MANUALS := postgresql-doc-15 python3.11-doc openjdk-17-doc debian-handbook git-doc linux-doc-6.1 \
    sqlite3-doc python-django-doc

# Each Python has a folder of its own, named for its version and its place.
VENV := .venv/$(shell $(PYTHON) -c 'import sys, zlib; \
    print(sys.version.split()[0], zlib.crc32(sys.base_prefix.encode()), sep="-")')

# Without cached bytecode, the benchmarks would time Python's compiler.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo test test-scripts test-floors test-spark test-cluster fuzz lint bench manuals clean \
    new-python

run: $(VENV)/plain/ready
	$(VENV)/plain/bin/python crawler.py myseedURLs.txt 2000
	$(VENV)/plain/bin/python pagerank.py crawler.output links.output 0.001

demo: $(VENV)/demo/ready
	$(VENV)/demo/bin/python -m tests.demo demo

PARALLEL := --numprocesses auto --dist worksteal

test: $(VENV)/test/ready
	$(VENV)/test/bin/python -m pytest $(PARALLEL) -m 'not spark' $(ARGS)

# These two need no more of a Python than the scripts do, so they leave out the package's servers.
test-scripts test-floors: test-%: $(VENV)/%/ready
	$(VENV)/$*/bin/python -m pytest $(PARALLEL) -p no:tests.servers tests/scripts $(ARGS)

test-spark: $(VENV)/test/ready
	$(VENV)/test/bin/python -m pytest -m spark $(ARGS)

test-cluster: export CRAWLRANK_TEST_HADOOP := $(CURDIR)/.bench/hadoop
test-cluster: $(VENV)/test/ready .bench/hadoop/ready
	$(VENV)/test/bin/python -m pytest tests/cluster $(ARGS)

.bench/hadoop/ready: tests/cluster/pom.xml
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $< -DincludeScope=runtime -DoutputDirectory=$(CURDIR)/$(@D) \
	    org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies
	touch $@

fuzz: $(VENV)/test/ready
	$(VENV)/test/bin/python -m tests.fuzz $(ARGS)

lint: $(VENV)/test/ready
	$(VENV)/test/bin/ruff check
	$(VENV)/test/bin/ruff format --check
	$(VENV)/test/bin/mypy

bench: export CRAWLRANK_TEST_MANUALS := $(CURDIR)/.bench/manuals/usr/share/doc
bench: export CRAWLRANK_PLAIN_PYTHON := $(CURDIR)/$(VENV)/plain/bin/python
bench: export CRAWLRANK_SEARCH_PYTHON := $(CURDIR)/$(VENV)/demo/bin/python
bench: $(VENV)/plain/ready $(VENV)/demo/ready $(VENV)/bench/ready manuals
	for name in $(BENCHMARKS); do $(VENV)/bench/bin/python -m tests.benchmarks.$$name || exit; done

# Real sites for the tests and benchmarks. They are unpacked, not installed, so this needs no root.
manuals: .bench/manuals/ready
.bench/manuals/ready:
	mkdir -p $(@D)
	cd $(@D) && apt-get download $(MANUALS) && for deb in *.deb; do dpkg -x $$deb . || exit; done
	touch $@

INSTALL_plain := -r requirements.txt
INSTALL_scripts := $(INSTALL_plain) -r tests/scripts/requirements.txt
INSTALL_floors = $(shell sed 's/#.*//; s/>=/==/' requirements.txt) -r tests/scripts/requirements.txt
INSTALL_demo := -e '.[search]'
INSTALL_test := -e '.[all]' -r tests/requirements.txt
INSTALL_bench := $(INSTALL_test) -r tests/benchmarks/requirements.txt

# An old pip would blame numpy.
$(VENV)/demo/ready $(VENV)/test/ready $(VENV)/bench/ready: | new-python
new-python:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 15) and sys.exit("This target needs Python 3.15; give PYTHON=...")'

$(VENV)/%/ready: $(wildcard pyproject.toml requirements.txt tests/requirements.txt tests/*/requirements.txt)
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet $(INSTALL_$*)
	touch $@

clean:
	rm -rf .venv .bench demo
