"""Against moto, an S3 server written by others, with its check of signatures and rights turned on."""

import json
import multiprocessing

import pytest
from botocore.session import Session
from moto import settings
from moto.server import ThreadedMotoServer

from lerobot_port import convert
from lerobot_port.remote.location import Denied, Location
from tests.support.rlds import toy_rlds
from tests.support.stock import content

FILE = Location.parse("s3://lab/notes.txt")


def policy(action, **more):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, **more}]})


@pytest.fixture(scope="module")
def account(tmp_path_factory):
    """A private bucket, a user who may read it, and one who may only take a role that may."""
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    url, session = "http://{}:{}".format(*server.get_host_and_port()), Session()
    session.set_credentials("setting", "up")
    s3, iam = (session.create_client(name, "us-east-1", endpoint_url=url) for name in ("s3", "iam"))
    s3.create_bucket(Bucket="lab")
    s3.put_object(Bucket="lab", Key="notes.txt", Body=b"private")
    for file in (folder := toy_rlds(tmp_path_factory.mktemp("raw") / "toy", count=2)).iterdir():
        s3.put_object(Bucket="lab", Key=f"toy/{file.name}", Body=file.read_bytes())
    keys = {}
    for user, action in (("reader", "s3:*"), ("guest", "sts:AssumeRole")):
        arn = iam.create_user(UserName=user)["User"]["Arn"]
        iam.put_user_policy(UserName=user, PolicyName="own", PolicyDocument=policy(action, Resource="*"))
        keys[user] = iam.create_access_key(UserName=user)["AccessKey"]
    role = iam.create_role(
        RoleName="reading", AssumeRolePolicyDocument=policy("sts:AssumeRole", Principal={"AWS": arn})
    )
    iam.put_role_policy(RoleName="reading", PolicyName="own", PolicyDocument=policy("s3:*", Resource="*"))
    lines = "aws_access_key_id = {AccessKeyId}\naws_secret_access_key = {SecretAccessKey}\n".format
    (config := folder.parent / "config").write_text(
        f"[default]\n{lines(**keys['reader'])}[profile guest]\n{lines(**keys['guest'])}"
        f"[profile role]\nsource_profile = guest\nrole_arn = {role['Role']['Arn']}\nregion = us-east-1\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(settings, "INITIAL_NO_AUTH_ACTION_COUNT", 0)
        patch.setenv("AWS_ENDPOINT_URL", url)
        patch.setenv("AWS_CONFIG_FILE", str(config))
        patch.setattr("lerobot_port.remote.web.FIRST_WAIT_S", 0)
        patch.setenv("no_proxy", "127.0.0.1")
        yield folder, keys["reader"]
    server.stop()


def test_a_private_bucket_converts_with_the_default_profile(account, tmp_path):
    convert(account[0], tmp_path / "local", fps=5, workers=1)
    convert("s3://lab/toy", tmp_path / "remote", fps=5, workers=2)
    assert content(tmp_path / "remote") == content(tmp_path / "local")


def test_keys_that_no_variable_names_are_found_once_the_bucket_refuses(account, monkeypatch, tmp_path):
    (tmp_path / "keys").write_text(json.dumps({"Version": 1} | account[1], default=str))
    (tmp_path / "config").write_text(f"[default]\ncredential_process = cat {tmp_path}/keys\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    assert [entry.name for entry in FILE.parent.list()] == ["notes.txt", "toy"]
    assert FILE.read_bytes() == b"private"


def test_a_wrong_secret_is_refused(account, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", account[1]["AccessKeyId"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(Denied, match=r"(?s)HTTP 403 .SignatureDoesNotMatch.*AWS_SECRET_ACCESS_KEY"):
        FILE.read_bytes()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", account[1]["SecretAccessKey"])
    assert FILE.read_bytes() == b"private"


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_role_is_taken_in_workers_too(account, monkeypatch, method):
    monkeypatch.setenv("AWS_PROFILE", "guest")
    with pytest.raises(Denied):
        FILE.read_bytes()
    monkeypatch.setenv("AWS_PROFILE", "role")
    assert FILE.read_bytes() == b"private"
    with multiprocessing.get_context(method).Pool(1) as pool:
        info = pool.apply_async((FILE.parent / "toy/dataset_info.json").read_bytes).get(60)
    assert info == (account[0] / "dataset_info.json").read_bytes()
