# Each target sets up the virtual environment that it needs, under .venv/.
PYTHON ?= python3
BENCHMARKS ?= crawl rank build search serve country sql commands sizing spark
MANUALS := postgresql-doc-15 python3.11-doc openjdk-17-doc debian-handbook git-doc linux-doc-6.1

# Without cached bytecode, the benchmarks would time Python's compiler.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo test test-cluster lint bench manuals clean

run: .venv/plain/ready
	.venv/plain/bin/python crawler.py myseedURLs.txt 2000
	.venv/plain/bin/python pagerank.py crawler.output links.output 0.001

demo: .venv/demo/ready
	.venv/demo/bin/python -m tests.demo demo

test: .venv/test/ready
	.venv/test/bin/python -m pytest $(ARGS)

test-cluster: export CRAWLRANK_TEST_HADOOP := $(CURDIR)/.bench/hadoop
test-cluster: .venv/test/ready .bench/hadoop/ready
	.venv/test/bin/python -m pytest tests/cluster $(ARGS)

.bench/hadoop/ready: tests/cluster/pom.xml
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $< -DincludeScope=runtime -DoutputDirectory=$(CURDIR)/$(@D) \
	    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
	touch $@

lint: .venv/test/ready
	.venv/test/bin/ruff check
	.venv/test/bin/ruff format --check
	.venv/test/bin/mypy

bench: export CRAWLRANK_TEST_MANUALS := $(CURDIR)/.bench/manuals/usr/share/doc
bench: export CRAWLRANK_PLAIN_PYTHON := $(CURDIR)/.venv/plain/bin/python
bench: .venv/plain/ready .venv/bench/ready manuals
	for name in $(BENCHMARKS); do .venv/bench/bin/python -m tests.benchmarks.$$name || exit; done

# Real sites for the tests and benchmarks. They are unpacked, not installed, so this needs no root.
manuals: .bench/manuals/ready
.bench/manuals/ready:
	mkdir -p $(@D)
	cd $(@D) && apt-get download $(MANUALS) && for deb in *.deb; do dpkg -x $$deb . || exit; done
	touch $@

INSTALL_plain := -r requirements.txt
INSTALL_demo := -e '.[search]'
INSTALL_test := -e '.[all]' -r tests/requirements.txt
INSTALL_bench := $(INSTALL_test) -r tests/benchmarks/requirements.txt

.venv/%/ready: requirements.txt pyproject.toml tests/requirements.txt tests/benchmarks/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet $(INSTALL_$*)
	touch $@

clean:
	rm -rf .venv .bench demo
