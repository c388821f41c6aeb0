"""Withdrawal and shared embeddings, on toy stages, with a folder for the data and an S3 bucket for the embeddings."""

import io
import shutil
import sys

import boto3
import polars as pl
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer


@pytest.fixture(scope="module")
def s3(lab):
    server = ThreadedMotoServer("127.0.0.1", lab.free_port(), verbose=False)
    server.start()
    address = "http://{}:{}".format(*server.get_host_and_port())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        client = boto3.client("s3", "us-east-1", endpoint_url=address, aws_access_key_id="a", aws_secret_access_key="b")
        client.create_bucket(Bucket="shared")
        yield client
    server.stop()


@pytest.fixture(scope="module")
def workspace(lab, s3):
    folder = lab.toy_workspace("course")
    lab.environment["AWS_ENDPOINT_URL"] = s3.meta.endpoint_url
    lab.follow(folder, "embeddings", "dvc push", {"lab-shared/cs1": "shared/okt"})
    lab.run(folder, "dvc", "push", "--run-cache")
    return folder


def bucket(s3):
    keys = [entry["Key"] for entry in s3.list_objects_v2(Bucket="shared")["Contents"]]
    return [s3.get_object(Bucket="shared", Key=key)["Body"].read() for key in keys]


def mentions(content, student):
    if content.startswith(b"PAR1"):
        content = str(pl.read_parquet(io.BytesIO(content)).rows()).encode()
    return student.encode() in content


def holders(folder, student):
    return [path for path in folder.rglob("*") if path.is_file() and mentions(path.read_bytes(), student)]


def test_a_colleague_pulls_the_embeddings_with_their_remote_alone(lab, workspace, tmp_path):
    storage, url = workspace / ".remotes/storage", f"file://{workspace}"
    (tmp_path / "notes.txt").write_text("mine")
    script = f"""
import sys
from okt_core.embeddings import pull_embeddings
pulled = pull_embeddings({url!r})
print(pulled.code_encoder, pulled.by_submission().select("student_id", "code_vector").rows(), "torch" in sys.modules)
"""
    away = storage.rename(lab.root / "out of reach")
    try:
        lab.follow(tmp_path, "embeddings", "embeddings pull", {"/srv/cs1": url, "--out embeddings": "--out ."})
        lab.run(tmp_path, "dvc", "get", url, "data/embeddings/code.parquet", "--out", "got.parquet")
        output = lab.run(tmp_path, sys.executable, "-c", script)
    finally:
        away.rename(storage)
    assert output.strip() == "toy-0 [('ada', None), ('grace', [0.0, 0.0]), ('edsger', [0.0, 0.0])] False"
    assert pq.read_metadata(tmp_path / "code.parquet").metadata[b"okt.encoder"] == b"toy-0"
    assert (tmp_path / "got.parquet").read_bytes() == (tmp_path / "code.parquet").read_bytes()
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_revision_with_no_embeddings_is_explained(lab, workspace, tmp_path):
    output = lab.run(tmp_path, "okt", "embeddings", "pull", workspace, "--rev", "HEAD~1", fails=True)
    assert "needs a dvc.lock" in output
    assert not list(tmp_path.iterdir())


def test_purge_leaves_a_withdrawn_student_only_in_the_export(lab, workspace, s3):
    assert any(mentions(content, "grace") for content in bucket(s3))
    other = lab.root / "another project"
    other.mkdir()
    (other / "thesis.txt").write_text("years of work")
    lab.run(other, "dvc", "init", "--no-scm")
    lab.run(other, "dvc", "remote", "add", "--default", "shared", workspace / ".remotes/storage")
    lab.run(other, "dvc", "stage", "add", "--run", "-n", "copy", "-d", "thesis.txt", "-o", "copy", "cp thesis.txt copy")
    lab.run(other, "dvc", "push", "--run-cache")
    (workspace / "data/raw/essays").mkdir()
    (workspace / "data/raw/essays/grace.txt").write_text("An export may name its files for students.")
    lab.run(workspace, "dvc", "repro")
    lab.run(workspace, "dvc", "push")  # a version that is never committed
    shutil.rmtree(workspace / "data/raw/essays")
    shutil.copytree(workspace / ".remotes/storage", workspace / ".remotes/embeddings")  # a remote no longer
    assert holders(lab.root / "dvc", "grace")

    (workspace / "data/raw/excluded.txt").write_text("grace\n")
    (workspace / ".okt/vectors").write_text("grace")
    assert "toy_read" in lab.run(workspace, "okt", "purge", "--yes", fails=True)

    withdrawal = {"STUDENT_ID": "grace", "okt purge": "echo y | okt purge"}
    assert "data/raw is your export" in lab.follow(workspace, "privacy", "okt purge", withdrawal)
    lab.run(workspace, "dvc", "push")
    lab.commit(workspace)

    raw = {path.read_bytes() for path in (workspace / "data/raw").iterdir()}
    assert {path.read_bytes() for path in holders(workspace, "grace")} == raw
    assert not any(mentions(content, "grace") for content in bucket(s3))
    assert any(mentions(content, "edsger") for content in bucket(s3))
    assert not holders(lab.root / "dvc", "grace")  # DVC's site cache
    assert not holders(workspace / ".remotes/storage/runs", "toy_train")
    assert holders(workspace / ".remotes/storage", "years of work")
    assert holders(workspace / ".remotes/storage/runs", "thesis.txt")
    assert "grace" not in lab.run(workspace, "git", "log", "--all", "--patch")
    lab.run(lab.clone(workspace, "fresh"), "dvc", "pull")
