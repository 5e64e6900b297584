"""TF-IDF + LinearSVC on a corpus's pages: python tfidf_svc.py CORPUS FILE.mmdb

It has crawlrank's labels, split and site weights, and trains on the validation sites too.
"""

import sys

import numpy as np
import pyarrow.parquet as pq
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from crawlrank.corpus import layout
from crawlrank.country.geoip import open_geoip
from crawlrank.country.hosts import Part
from crawlrank.country.labels import label, survey
from crawlrank.country.partitions import partitions


def accuracy(corpus, geoip, **settings):
    """The share of test sites that it gets right."""
    with open_geoip(geoip) as country_of:
        labels, _ = label(map(survey, partitions(corpus)), country_of)
    pages = pq.read_table(layout.page_files(corpus), columns=["title", "text"]).take(labels.row)
    is_test = labels.part == Part.TEST

    def texts(which):
        for batch in pages.filter(which).to_batches(1000):
            yield from (f"{page['title']} {page['text']}" for page in batch.to_pylist())

    training, test = labels[~is_test], labels[is_test]
    tfidf = TfidfVectorizer(sublinear_tf=True, min_df=2, token_pattern=r"\w\w+")
    features = tfidf.fit_transform(texts(~is_test))
    countries = np.unique(training.country)

    def weights_of(country):
        svc = LinearSVC(dual=True, random_state=0, **settings)
        svc.fit(features, training.country == country, sample_weight=training.weight)
        return svc

    # LinearSVC uses one core, but lets go of the GIL: a thread for each country uses them all.
    svcs = Parallel(n_jobs=-1, prefer="threads")(map(delayed(weights_of), countries))
    unseen = tfidf.transform(texts(is_test))
    guesses = countries[np.argmax([svc.decision_function(unseen) for svc in svcs], axis=0)]
    return float(np.average(guesses == test.country, weights=test.weight))


if __name__ == "__main__":
    # Of the settings tried on the benchmark's validation sites, both the fastest and the best.
    print(f"Model {accuracy(*sys.argv[1:], C=0.3, tol=1):.1%}")
