"""A real Prefect server, a worker in the workspace, and a second worker in another clone."""

import json
import re
import shlex
import shutil
import signal
import sys
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
import requests
from requests.adapters import HTTPAdapter, Retry

from flows.workspace.configuration import read_document, write_document
from okt_core.params import merge
from okt_core.workers import is_alive
from tests.manual import shown
from tests.tiny import TINY

FINAL = {"COMPLETED", "FAILED", "CRASHED", "CANCELLED"}
STALL = "seed=99"


class Server:
    """`okt serve` in a toy workspace."""

    def __init__(self, lab):
        self.lab, self.folder, self.port = lab, lab.toy_workspace("toy"), lab.free_port()
        self.api, self.secret = f"http://127.0.0.1:{self.port}/api", lab.root / "prefect/okt-password"
        self.serve(*shlex.split(shown("prefect", "okt serve", {"* * *": "1 1 *", "* * 0": "1 1 *"}))[2:])
        self.session = requests.Session()
        self.session.auth = tuple(self.secret.read_text().strip().split(":"))
        # As Prefect's own client does: 503 means that SQLite is busy.
        retry = Retry(10, status_forcelist=[503], allowed_methods=None, backoff_factor=0.2)
        self.session.mount(self.api, HTTPAdapter(max_retries=retry))

    def serve(self, *options):
        waits = ("DEPLOYMENTS_CONCURRENCY_SLOT_WAIT", "SERVICES_SCHEDULER_LOOP")
        quick = {f"PREFECT_SERVER_{wait}_SECONDS": "3" for wait in waits}
        self.process = process = self.lab.start(self.folder, "okt", "serve", "--port", self.port, *options, **quick)
        self.lab.until(lambda: "Prefect UI" in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()

    def get(self, path):
        return self.session.get(f"{self.api}/{path}").json()

    def post(self, path, **body):
        response = self.session.post(f"{self.api}/{path}", json=body)
        response.raise_for_status()
        return response.json()

    def deployment(self, name="okt-pipeline/toy"):
        return self.get(f"deployments/name/{name}")

    def start(self, deployment="okt-pipeline/toy", **parameters):
        identifier = self.deployment(deployment)["id"]
        return self.post(f"deployments/{identifier}/create_flow_run", parameters=parameters)["id"]

    def state(self, run):
        return self.get(f"flow_runs/{run}")["state"]

    def outcome(self, run):
        state = self.lab.until(lambda: (state := self.state(run))["type"] in FINAL and state, every=1)
        return f"{state['type']} {state['message']}"

    def run(self, deployment="okt-pipeline/toy", **parameters):
        return self.outcome(self.start(deployment, **parameters))

    def cancel(self, run):
        self.post(f"flow_runs/{run}/set_state", state={"type": "CANCELLING"})

    def under_way(self):
        return self.post("flow_runs/filter", flow_runs={"state": {"type": {"any_": ["RUNNING", "CANCELLING"]}}})

    def logs(self):
        return [entry["message"] for entry in self.post("logs/filter", sort="TIMESTAMP_DESC")]

    def artifacts(self):
        return self.post("artifacts/filter", sort="CREATED_DESC")

    def contents(self):
        return json.dumps([self.post("flow_runs/filter"), self.logs(), self.artifacts()])


@pytest.fixture(scope="module")
def server(lab):
    server = Server(lab)
    lab.environment["PREFECT_API_URL"] = server.api
    return server


def configure(folder, changes):
    document = read_document(folder / "params.yaml")
    merge(document, changes)
    write_document(document, folder / "params.yaml")


def test_the_server_wants_a_password_that_only_its_owner_can_read(server):
    assert requests.post(f"{server.api}/flows/filter").status_code == 401
    assert server.secret.stat().st_mode & 0o077 == 0
    printed = server.process.log.read_text()
    assert str(server.secret) in printed and server.session.auth[1] not in printed
    page = {"Origin": "http://127.0.0.1:1"}
    assert "access-control-allow-origin" not in requests.get(f"{server.api}/health", headers=page).headers


def test_the_deployments_are_few_and_their_form_can_be_filled_in(server):
    deployments = server.post("deployments/filter", sort="NAME_ASC")
    assert [each["name"] for each in deployments] == ["toy", "toy-retrain", "toy-stage"]
    for each in deployments:
        assert "\n" not in each["description"] and each["global_concurrency_limit"]["limit"] == 1
    form = deployments[0]["parameter_openapi_schema"]["properties"]
    assert (form["overrides"]["type"], form["target"]["enum"]) == ("string", ["dvc.yaml", "toy_read", "toy_train"])


def test_a_slip_is_named_in_one_sentence_and_changes_nothing(lab, server):
    tracer = server.start(overrides={"tracer.name": "dtk"})
    target = server.start("okt-pipeline/toy-retrain", target="toy_trian", overrides="seed=3")
    assert server.outcome(tracer).startswith("FAILED tracer.name: there is no tracer 'dtk'")
    assert server.outcome(target).startswith("FAILED There is no target toy_trian: choose from dvc.yaml, toy_read")
    assert lab.run(server.folder, "git", "status", "--porcelain") == ""
    lab.until(lambda: len(server.process.children()) == 1)
    lab.until(lambda: any("no tracer 'dtk'" in line for line in server.logs()))
    assert "Traceback" not in server.contents() + server.process.log.read_text()


def test_a_run_can_be_watched_and_cancelled_and_the_next_has_the_workspaces_own_settings(lab, server):
    first = server.start(overrides=STALL)
    training = lab.stalled_training()
    lab.until(lambda: "epoch 1 of many" in server.logs())
    assert server.get(f"flow_runs/{first}")["name"].endswith(": stage 2 of 2, toy_train")
    second, alone = server.start(), server.start("okt-stage/toy-stage", name="toy_read")
    lab.until(lambda: server.state(second)["name"] == "AwaitingConcurrencySlot")
    lab.until(lambda: server.get(f"flow_runs/{alone}")["name"].endswith("waiting for another run"))

    server.cancel(first)
    assert server.outcome(first).startswith("CANCELLED")
    assert not is_alive(training)
    assert server.outcome(alone) == "COMPLETED Ran nothing."
    assert server.outcome(second).startswith("COMPLETED Ran toy_train.")
    assert (server.folder / "data/models/toy.txt").read_text().startswith("0 ")
    assert not server.under_way()


def test_one_of_several_late_runs_does_the_work_and_says_what_came_from_the_cache(lab, server):
    (server.folder / "data/models/toy.txt").unlink()
    server.session.patch(f"{server.api}/work_pools/cpu", json={"is_paused": True})

    def fall_due():
        """Prefect makes a run only if its scheduler looks in time, which on a busy machine can take another try."""
        soon = datetime.now(UTC) + timedelta(seconds=8)
        rule = {"rrule": f"DTSTART:{soon:%Y%m%dT%H%M%S}\nRRULE:FREQ=SECONDLY;COUNT=3"}
        schedules = f"{server.api}/deployments/{server.deployment()['id']}/schedules"
        server.session.post(schedules, json=[{"schedule": rule, "active": True}]).raise_for_status()
        lab.until(lambda: datetime.now(UTC) > soon + timedelta(seconds=3))
        due = {"state": {"type": {"any_": ["SCHEDULED"]}}, "expected_start_time": {"before_": str(datetime.now(UTC))}}
        return len(runs := server.post("flow_runs/filter", flow_runs=due)) > 2 and runs

    late, before = lab.until(fall_due), server.artifacts()
    server.session.patch(f"{server.api}/work_pools/cpu", json={"is_paused": False})

    outcomes = sorted(server.outcome(run["id"]) for run in late)
    assert [outcome.split()[0] for outcome in outcomes] == ["CANCELLED"] * (len(late) - 1) + ["COMPLETED"]
    assert "Ran nothing. Took toy_train from the cache." in outcomes[-1]
    (summary,) = [each["data"] for each in server.artifacts() if each not in before]
    assert "| `toy_train` | from the cache |" in summary and "Up to date: `toy_read`" in summary


def test_stopping_ends_the_stage_and_restarting_keeps_the_schedules_and_ends_lost_runs(lab, server):
    def schedules():
        return sorted((each["id"], each["active"]) for each in server.deployment()["schedules"])

    deployment = server.deployment()
    (nightly,) = [each["id"] for each in deployment["schedules"] if "cron" in each["schedule"]]
    server.session.patch(f"{server.api}/deployments/{deployment['id']}/schedules/{nightly}", json={"active": False})
    server.post(f"deployments/{server.deployment('okt-pipeline/toy-retrain')['id']}/pause_deployment")
    before, settings = schedules(), (server.folder / "params.yaml").read_text()
    assert (nightly, False) in before

    for how, options in ((signal.SIGTERM, ["--cron", "0 2 1 1 *"]), (signal.SIGKILL, [])):
        run = server.start(overrides=STALL)
        started = [lab.stalled_training(), *server.process.children(recursive=True)]
        server.process.send_signal(how)
        lab.until(lambda started=started: not any(map(is_alive, started)))
        server.serve(*options)
        assert server.outcome(run).startswith("CRASHED")
        lab.until(lambda: not server.under_way())
        assert schedules() == before and server.deployment("okt-pipeline/toy-retrain")["paused"]
    lab.run(server.folder, "okt", "stage", "fingerprint")
    assert (server.folder / "params.yaml").read_text() == settings


def test_a_second_workspace_of_the_same_name_stands_beside_the_first(lab, server):
    twin = lab.clone(server.folder, "another/toy")
    (twin / "prefect.toml").write_text(f'[api]\nurl = "{lab.environment.pop("PREFECT_API_URL")}"\n')
    assert "okt-pipeline/toy-2: no schedule" in lab.run(twin, "okt", "deploy")
    lab.environment["PREFECT_API_URL"] = server.api
    assert server.deployment()["job_variables"]["working_dir"] == str(server.folder)


def test_a_stages_own_deployment_from_an_earlier_release_hands_over_its_schedule(lab, server):
    flow, yearly = server.post("flows/", name="toy_read"), {"schedule": {"cron": "0 5 1 1 *"}, "active": False}
    place = {"working_dir": str(server.folder)}
    server.post("deployments/", name="toy", flow_id=flow["id"], job_variables=place, schedules=[yearly])
    lab.run(server.folder, "okt", "deploy")
    (moved,) = server.deployment("okt-stage/toy-stage")["schedules"]
    assert (moved["schedule"]["cron"], moved["active"], moved["parameters"]) == (
        "0 5 1 1 *",
        False,
        {"name": "toy_read"},
    )
    assert "id" not in server.deployment("toy_read/toy")


def test_a_pool_with_no_worker_fails_the_run(server):
    configure(server.folder, {"orchestration": {"pools": {"toy_train": "far"}, "timeout_seconds": 60}})
    outcome = server.run(overrides="seed=1\norchestration.timeout_seconds=1\n")
    assert outcome.startswith("FAILED toy_train in pool far: no worker took it")
    assert all({"okt", "toy"} <= set(run["tags"]) for run in server.post("flow_runs/filter"))


@pytest.fixture(scope="module")
def far(lab, server):
    worker = lab.start(clone := lab.clone(server.folder, "far"), "okt", "worker", "--pool", "far")
    worker.clone = clone
    return worker


def test_a_worker_refuses_other_code_and_otherwise_leaves_nothing_to_redo(lab, server, far):
    folder = server.folder
    (folder / "data/raw/excluded.txt").write_text("ada\n")
    with (far.clone / "dvc.yaml").open("a") as graph:
        graph.write("# Another version.\n")
    overrides = {"seed": 7, "orchestration": {"pools": {"toy_read": "far", "toy_train": "far"}}}
    assert "refused toy_read" in server.run(overrides=overrides)

    lab.run(far.clone, "git", "checkout", "dvc.yaml")
    branch = lab.run(folder, "git", "rev-parse", "main")
    outcome = server.run(overrides=overrides)
    assert outcome.startswith("COMPLETED Ran toy_read, toy_train.")
    assert (folder / "data/models/toy.txt").read_text() == "7 ['grace', 'edsger']"
    assert (far.clone / ".okt/stages/toy_train.json").exists()
    assert lab.run(far.clone, "git", "status", "--porcelain") == ""
    assert lab.run(folder, "git", "rev-parse", "main") == branch
    assert lab.run(folder, "git", "diff", "--cached") == ""
    settings, recorded = (folder / "params.yaml").read_text(), outcome.split()[-1].rstrip(".")
    assert recorded in lab.follow(folder, "prefect", "dvc exp", {"run-20270102-020000": recorded})
    assert read_document(folder / "params.yaml")["seed"] == 7
    (folder / "params.yaml").write_text(settings)


def test_a_cancel_reaches_a_second_worker_and_a_dead_one_fails_the_run(lab, server, far):
    run, training = server.start(overrides=STALL), lab.stalled_training()
    assert training.cwd() == str(far.clone)
    server.cancel(run)
    assert server.outcome(run).startswith("CANCELLED")
    lab.until(lambda: not is_alive(training) and not server.under_way())

    run, training = server.start(overrides=STALL), lab.stalled_training()
    far.kill()
    assert "Its worker gave no sign of life for 60 s" in server.outcome(run)
    assert not is_alive(training)


def test_a_failure_reaches_the_server_without_the_student(lab, server):
    with (server.folder / "data/raw/class.csv").open("a") as export:
        export.write("barbara")
    assert "barbara" in lab.run(server.folder, "dvc", "repro", fails=True)
    assert "toy_read.error.txt" in server.run("okt-stage/toy-stage", name="toy_read")
    assert "barbara" in (server.folder / ".okt/stages/toy_read.error.txt").read_text()
    contents = server.contents()
    assert "The cause is shown there" in contents
    assert not re.search("barbara|grace(?!ful)|edsger", contents)  # Prefect may name a run "graceful-sheep"


def test_the_real_pipeline_runs_on_two_workers_and_publishes_embeddings(lab, server):
    folder = lab.root / "course"
    lab.run(lab.root, "okt", "init", folder)
    configure(folder, TINY | {"orchestration.pools.pretrain_kt": "gpu"})
    worker = lab.start(lab.clone(folder, "gpu"), "okt", "worker", "--pool", "gpu", CUDA_VISIBLE_DEVICES="")
    lab.run(folder, "okt", "deploy")
    assert server.run("okt-pipeline/course").startswith("COMPLETED Ran simulate")
    lab.kill(worker)

    summary = server.artifacts()[0]["data"]
    assert str(folder / "data/reports/report.html") in summary and "majority 0." in summary
    assert "Warning:" not in server.process.log.read_text() + worker.log.read_text()
    assert all("torch finds no GPU" in text for text in (summary, worker.log.read_text()))
    assert json.loads(lab.run(folder, "dvc", "status", "--json", "dvc.yaml")) == {"fingerprint": ["always changed"]}
    output = lab.follow(folder, "pipeline", "dvc plots")
    assert "metrics.json" in output and "index.html" in output

    colleague = lab.clone(folder, "colleague")
    assert "git merge origin/okt-latest" in lab.run(colleague, "okt", "stage", "fingerprint", fails=True)
    lab.run(colleague, "git", "merge", "origin/okt-latest")
    lab.run(colleague, "dvc", "pull")  # though the trajectory pipeline has never run
    shutil.rmtree(folder / ".remotes/storage")
    lab.run(colleague, "okt", "embeddings", "pull", ".", "--rev", "origin/okt-latest")
    pulled = pl.read_parquet(colleague / "embeddings/submissions.parquet")
    assert pulled.equals(pl.read_parquet(folder / "data/embeddings/submissions.parquet"))

    shared = server.contents() + lab.run(folder, "git", "log", "--all", "--patch") + pulled.write_json()
    students = pl.read_parquet(folder / "data/interim/live/submissions.parquet")["student_id"].unique()
    assert not any(student in shared for student in students)
    snippet = shown("embeddings", "identify", {"/srv/cs1": str(folder), "main": "okt-latest"})
    assert students[0] in lab.run(colleague, sys.executable, "-c", snippet + "print(set(named['student_id']))")

    lab.follow(folder, "trajectories", "dvc repro")
    assert (folder / "data/trajectories/metrics.json").exists()
    assert "akt" in lab.follow(folder, "python", "dvc exp")
