"""yarn-api-client and nats-py against the cluster in ALLOT_HOME. `npm run interop -- clients` starts that and runs this."""

import json
import os
import subprocess
import sys
import time
import unittest
from pathlib import Path

from yarn_api_client import ResourceManager
from yarn_api_client.errors import APIError

ROOT = Path(__file__).resolve().parents[4]
CONNECTION = json.loads(Path(os.environ["ALLOT_HOME"], "connection.json").read_text())


def allot(*args):
    command = ["node", ROOT / "dist/services/cli/main.js", *args]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=60).stdout


def manager(token):
    def bearer(request):
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    return ResourceManager([CONNECTION["httpUrl"]], auth=bearer)


def manager_for(user):
    return manager(json.loads(allot("user", "add", user, "--json"))["token"])


def until(look):
    deadline = time.monotonic() + 60
    while not look():
        if time.monotonic() > deadline:
            raise TimeoutError("This never came true.")
        time.sleep(0.1)


class Clients(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.rm = manager_for("vision")

    def submit(self, line, **fields):
        app = self.rm.cluster_new_application().data["application-id"]
        environment = {"entry": [{"key": "WHO", "value": "two words"}]}
        spec = {"commands": {"command": line}, "environment": environment}
        resource = {"memory": 64, "vCores": 1}
        self.rm.cluster_submit_application(
            {"application-id": app, "am-container-spec": spec, "resource": resource, **fields}
        )
        return app

    def reach(self, app, state):
        until(lambda: self.rm.cluster_application_state(app).data["state"] == state)
        return self.rm.cluster_application(app).data["app"]

    def test_a_wrong_token_finds_no_manager(self):
        with self.assertLogs("yarn_api_client"), self.assertRaisesRegex(Exception, "No active RMs"):
            manager("wrong")

    def test_cluster_and_nodes(self):
        self.assertEqual(self.rm.cluster_information().data["clusterInfo"]["haState"], "ACTIVE")
        nodes = self.rm.cluster_nodes(states=["RUNNING"]).data["nodes"]["node"]
        metrics = self.rm.cluster_metrics().data["clusterMetrics"]
        self.assertEqual(metrics["activeNodes"], len(nodes))
        self.assertEqual(metrics["totalMB"], sum(node["totalResource"]["memory"] for node in nodes))
        self.assertEqual(self.rm.cluster_node(nodes[0]["id"]).data["node"]["state"], "RUNNING")

    def test_queues(self):
        train = self.rm.cluster_scheduler_queue("train")
        self.assertEqual((train["capacity"], train["absoluteCapacity"]), (100, 75))
        partition = self.rm.cluster_queue_partition(train, "")
        self.assertTrue(self.rm.cluster_scheduler_queue_availability(partition, 95))
        self.assertIsNone(self.rm.cluster_scheduler_queue("none"))

    def test_a_shell_line_runs(self):
        fields = {"application-type": "Shell", "application-tags": {"tag": ["Nightly"]}}
        app = self.submit('echo "{{WHO}}" 1><LOG_DIR>/out && tr a-z A-Z <out', **fields)
        report = self.reach(app, "FINISHED")
        self.assertEqual((report["finalStatus"], report["user"]), ("SUCCEEDED", "vision"))
        self.assertEqual(allot("logs", app), "TWO WORDS\n")
        found = self.rm.cluster_applications(states=["FINISHED"], application_tags=["Nightly"], limit=5)
        self.assertEqual([one["id"] for one in found.data["apps"]["app"]], [app])
        counts = self.rm.cluster_application_statistics(["FINISHED"], ["Shell"]).data["appStatInfo"]
        self.assertEqual(counts["statItem"], [{"state": "FINISHED", "type": "shell", "count": 1}])

    def test_attempts_run_out(self):
        app = self.submit("exit $ALLOT_ATTEMPT", **{"max-app-attempts": 2})
        self.assertIn("exit code 2", self.reach(app, "FAILED")["diagnostics"])

    def test_move_prioritize_and_kill(self):
        app = self.submit("sleep 600")
        self.reach(app, "RUNNING")
        self.rm.cluster_change_application_queue(app, "train")
        self.rm.cluster_change_application_priority(app, 8)
        self.assertEqual(self.rm.cluster_get_application_queue(app).data, {"queue": "root.ml.train"})
        self.assertEqual(self.rm.cluster_get_application_priority(app).data, {"priority": 8})
        with self.assertRaisesRegex(APIError, "403.*ForbiddenException"):
            manager_for("speech").cluster_application_kill(app)
        self.rm.cluster_application_kill(app)
        until(lambda: self.reach(app, "KILLED")["runningContainers"] == 0)

    def test_reservations(self):
        allot("reserve", "--queue=train", "--at=in 10m", "--for=1m", "--memory=64", "--vcores=0.1")
        listed = self.rm.cluster_reservations("train", include_resource_allocations=True).data
        [reservation] = listed["reservations"]
        [slot] = reservation["resource-allocations"]
        self.assertEqual((slot["resource"]["memory"], slot["endTime"] - slot["startTime"]), (64, 60_000))

    def test_what_is_not_served_says_so(self):
        with self.assertRaisesRegex(APIError, "501.*RemoteException.*is not served"):
            self.rm.cluster_new_delegation_token("vision")

    def test_the_nats_example(self):
        example = [sys.executable, ROOT / "examples/node_and_app.py"]
        env = {**os.environ, "ALLOT_NATS_URL": CONNECTION["natsUrl"]}
        output = subprocess.check_output(example, env=env, text=True, timeout=60)
        self.assertRegex(output, r'"gpu\[\d\]": 0.5.* on python-node\nsucceeded\n')
        [app] = self.rm.cluster_applications(name="from-python").data["apps"]["app"]
        self.assertEqual((app["user"], app["state"]), ("alice", "FINISHED"))
        self.assertEqual(self.rm.cluster_node("python-node").data["node"]["totalResource"]["memory"], 16384)
        allot("node", "remove", "python-node")


if __name__ == "__main__":
    unittest.main()
