"""The networks, which work a level at a time, against plain recursion over one tree."""

import numpy as np
import polars as pl
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.encoders.recursive import PLACES
from okt_core.encoders.settings import CodeEncoderSettings
from okt_core.encoders.trees import TreeEncoder, common_labels
from okt_core.errors import OktError
from okt_core.logs.schema import content_hash
from okt_core.syntax.tree import flatten, is_statement

LABELS = ["a", "b", "call", "if_statement"]
NODES = st.recursive(
    st.tuples(st.sampled_from([*LABELS, "rare"]), st.just([])),
    lambda children: st.tuples(st.sampled_from(LABELS), st.lists(children, min_size=1, max_size=4)),
    max_leaves=12,
)


def encoder_for(name, **options):
    torch.manual_seed(0)
    options = CodeEncoderSettings(name=name, size=8, node_size=4, **options)
    return TreeEncoder(options, [content_hash(label) for label in LABELS])


def table(roots):
    trees = [flatten(root, lambda node: node)._asdict() | {"code_hash": repr(root)} for root in roots]
    return pl.DataFrame(trees)


def embedded(network, label):
    return network.embedding.weight[LABELS.index(label) + 1 if label in LABELS else 0]


def plain_astnn(network, root):
    def statements_below(node):
        for child in node[1]:
            yield from [child] * is_statement(child[0])
            yield from statements_below(child)

    def vectors(node):
        children = [vectors(child) for child in node[1] if not is_statement(child[0])]
        own = network.node(embedded(network, node[0])) + sum(child[0] for child in children)
        return torch.cat([own[None], *children])

    statements = torch.stack([vectors(node).amax(dim=0) for node in (root, *statements_below(root))])
    return network.gru(statements)[0].amax(dim=0)


def plain_recursive(network, root):
    def vector(node):
        messages = (network.message(vector(child), torch.tensor(place)) for place, child in enumerate(node[1]))
        return embedded(network, node[0]) + sum(messages)

    return network.root(vector(root)).tanh()


@pytest.mark.parametrize(("name", "plain"), [("astnn", plain_astnn), ("recursive", plain_recursive)])
@settings(derandomize=True, deadline=None, max_examples=25)
@given(roots=st.lists(NODES, min_size=1, max_size=5))
def test_a_batch_by_levels_equals_plain_recursion_and_each_tree_alone(name, plain, roots):
    encoder = encoder_for(name)
    vectors = encoder.embed_trees(table(roots))
    expected = torch.stack([plain(encoder.network, root) for root in roots]).detach()
    np.testing.assert_allclose(vectors, expected, atol=1e-4)
    assert np.array_equal(vectors[-1:], encoder.embed_trees(table(roots[-1:])))


@pytest.mark.parametrize("name", ["astnn", "recursive"])
@pytest.mark.parametrize("before", [0, PLACES + 3])
def test_the_order_of_statements_matters(name, before):
    first, second = (("if_statement", [(leaf, [])]) for leaf in "ab")
    opening = [("call", [])] * before
    roots = [("call", [*opening, first, second]), ("call", [*opening, second, first])]
    assert not np.allclose(*encoder_for(name).embed_trees(table(roots)), atol=1e-5)


def test_a_large_tree_is_cut_to_its_first_nodes():
    large, small = (("call", [("a", [])] * leaves) for leaves in (50, 4))
    assert np.array_equal(*encoder_for("astnn", max_nodes=5).embed_trees(table([large, small])))


def test_the_vocabulary_holds_no_text_and_no_label_of_only_a_few_programs():
    trees = table([("call", [("a", []), (name, []), (name, []), (name, [])]) for name in ("ann", "bo", "cy")])
    assert common_labels(trees) == [content_hash("a"), content_hash("call")]


def test_astnn_refuses_an_odd_size():
    with pytest.raises(OktError, match="even"):
        CodeEncoderSettings(size=7)
