"""The manifests, before a real API server. Needs etcd, kube-apiserver and kubectl on the PATH."""

import json
import shutil
import subprocess
import unittest

from harness import run, wait_until
from support import DEPLOY, DeployCase


class Manifests(DeployCase):
    @classmethod
    def setUpClass(cls):
        if not all(map(shutil.which, ("etcd", "kube-apiserver", "kubectl"))):
            raise unittest.SkipTest(__doc__)

    def setUp(self):
        folder = self.folder()
        store, peers = (f"http://127.0.0.1:{self.free_port()}" for _ in range(2))
        port = self.free_port()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.spawn("etcd", "--data-dir", folder / "etcd", "--listen-client-urls", store,
                   "--advertise-client-urls", store, "--listen-peer-urls", peers,
                   "--initial-advertise-peer-urls", peers, "--initial-cluster", f"default={peers}",
                   **quiet)
        key = folder / "key"
        self.succeed("openssl", "genrsa", "-out", key, 2048)
        (folder / "tokens").write_text("secret,test,1,system:masters\n")
        self.spawn("kube-apiserver", "--etcd-servers", store, "--cert-dir", folder,
                   "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
                   "--endpoint-reconciler-type=none", "--secure-port", port,
                   "--token-auth-file", folder / "tokens", "--service-account-issuer=test",
                   "--service-account-key-file", key, "--service-account-signing-key-file", key,
                   **quiet)
        self.kubectl = ("kubectl", f"--server=https://127.0.0.1:{port}", "--token=secret",
                        "--insecure-skip-tls-verify", "--kubeconfig=/dev/null",
                        f"--cache-dir={folder}/cache", "--warnings-as-errors")
        wait_until(lambda: run(*self.kubectl, "get", "--raw=/readyz").stdout == b"ok",
                   "the API server")

    def test_they_apply_under_the_restricted_policy_and_select_the_pods(self):
        self.succeed(*self.kubectl, "create", "namespace", "gort")
        self.succeed(*self.kubectl, "label", "namespace", "gort",
                     "pod-security.kubernetes.io/warn=restricted")
        applied = self.succeed(*self.kubectl, "-n", "gort", "apply", "--validate=strict",
                               "-o", "json", "-k", DEPLOY / "kubernetes")
        spec = {each["kind"]: each["spec"] for each in json.loads(applied)["items"]}
        labels = spec["Deployment"]["template"]["metadata"]["labels"]
        self.assertEqual(spec["Service"]["selector"], labels)
        self.assertEqual(spec["PodDisruptionBudget"]["selector"]["matchLabels"], labels)
        self.assertGreater(spec["HorizontalPodAutoscaler"]["minReplicas"], 1)
