"""`init`, `data`, `check`, and mistakes in the params."""

import json
import shutil
import subprocess
import sys
import venv

import pytest
from helpers import ROOT, python, run, write_files

from captionist.errors import CaptionistError
from captionist.pipeline.params import load_params
from captionist.project import scaffold


@pytest.fixture
def project(tmp_path):
    scaffold.create_project(tmp_path / "p", None, None)
    return tmp_path / "p"


def test_a_wheel_makes_the_same_project_as_the_checkout(tmp_path, project):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    assert sorted(path.name.partition("-")[0] for path in (tmp_path / "site").iterdir()) == ["captionist"] * 2
    done = run(sys.executable, "-m", "captionist", "init", tmp_path / "q", cwd=tmp_path / "site")
    assert "git commit" in done.stdout
    assert (
        run("git", "ls-files", "--stage", cwd=tmp_path / "q").stdout
        == run("git", "ls-files", "--stage", cwd=project).stdout
    )


def test_init_works_without_a_git_identity(tmp_path, monkeypatch, capsys):
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write_files(tmp_path, {"git": "[user]\nuseConfigOnly = true"}) / "git"))
    scaffold.create_project(tmp_path / "p", None, None)
    assert "git config --global user.name" in capsys.readouterr().err
    assert run("git", "rev-list", "--count", "HEAD", cwd=tmp_path / "p").stdout == "1\n"


@pytest.mark.parametrize(
    ("folder", "arguments", "message"),
    [
        (".", ["init", "photos"], "is not empty"),
        (".", ["init", "photos/q", "--data", "photos"], "photos-captioner"),
        (".", ["init", "q", "--data", "fotos"], "fotos does not exist"),
        (".", ["data", "photos"], "captionist init"),
        ("p", ["data", "data/derived"], "which DVC replaces"),
        ("p", ["data", "data"], "Move the data set to data/photos"),
        ("p", ["caption", "../photos"], "`dvc repro` trains one"),
    ],
)
def test_usual_mistakes_get_one_line(tmp_path, project, folder, arguments, message):
    write_files(tmp_path, {"photos/a.jpg": None})
    done = run("captionist", *arguments, cwd=tmp_path / folder, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["p", "photos"]


def test_a_python_without_the_packages_says_so(tmp_path, project):
    venv.create(tmp_path / "bare")
    done = run(tmp_path / "bare/bin/python", "-m", "stages.ingest", cwd=project, check=False)
    assert "Activate the environment" in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("epochs: 8", "epoch: 8", "epoch is not a setting. Did you mean epochs?"),
        ("epochs: 8", "epochs: 0", "epochs is 0, which scores an untuned model"),
        ("schedule: warmup", "schedule: cosine", "training.schedule is 'cosine'. It should be 'warmup', 'steps'"),
        ("name: siglip2", "name: vgg", "encoder.name is 'vgg'.*resnet50"),
        ("min_count: auto", "min_count: some", "text.min_count is 'some'.*integer.*'auto'"),
        ("heads: 4", "heads: 5", "multiple of twice model.heads"),
        ("length_penalty: 0.7", "length_penalty: 300", "decoding.length_penalty is 300. It should be less than"),
        ("seed: 0", "seed: [", "not valid YAML"),
    ],
)
def test_a_wrong_param_is_named_with_its_choices(tmp_path, old, new, message):
    write_files(tmp_path, {"params.yaml": (ROOT / "params.yaml").read_text().replace(old, new)})
    with pytest.raises(CaptionistError, match=message):
        load_params(tmp_path / "params.yaml")


def test_a_rate_as_dvc_writes_it_is_a_number(tmp_path):
    write_files(tmp_path, {"params.yaml": (ROOT / "params.yaml").read_text().replace("rate: 0.006", "rate: 1e-05")})
    assert load_params(tmp_path / "params.yaml").learning_rate == 1e-5


def test_check_reports_and_goes_on_without_tensorflow(tmp_path, colours):
    data = shutil.copytree(colours, tmp_path / "data")
    next(data.glob("001_*")).unlink()
    code = f"import sys; sys.modules['tensorflow'] = None; sys.argv[1:] = ['check', {str(data)!r}, '--json']\n"
    report = json.loads(python(code + "import captionist; captionist.main()", tmp_path).stdout)
    assert (report["images"], report["captions"], sum(report["splits"].values())) == (47, 141, 47)
    assert [(each["file"], each["line"]) for each in report["problems"]] == [
        ("captions.csv", line) for line in (5, 6, 7)
    ]
    first = min(data.glob("*.png")).name
    assert (report["examples"][0]["image"], len(report["examples"][0]["captions"])) == (first, 3)
    plain = run("captionist", "check", data, cwd=tmp_path).stdout
    assert "captions.csv:5: missing image" in plain and f"{first}: {report['examples'][0]['captions'][0]}" in plain


@pytest.mark.parametrize("fault", ["a link to nothing", "A rule in .dvcignore", "which DVC does not allow"])
def test_check_refuses_what_dvc_would_fail_on_or_miss(project, colours, fault):
    data = shutil.copytree(colours, project / "data/photos")
    if "link" in fault:
        (data / ".gone.jpg").symlink_to("nowhere")
    else:
        write_files(project if "rule" in fault else data, {".dvcignore": "*_red.png\n"})
    done = run("captionist", "check", data, cwd=project, check=False)
    assert done.returncode == 1 and fault in done.stderr


@pytest.mark.parametrize(
    ("start", "module"),
    [("import captionist; captionist.main()", "typer"), ("import stages.ingest", "numpy.linalg")],
)
def test_ctrl_c_while_modules_load_shows_no_traceback(project, start, module):
    code = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, args: event == "import" and args[0] == {module!r} and signal.raise_signal(signal.SIGINT))
{start}
"""
    done = python(code, project, check=False)
    assert (done.returncode != 0, done.stderr) == (True, "Interrupted.\n")


def test_help_imports_nothing_heavy(tmp_path):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "captionist", "--help"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "caption" in done.stdout
    assert not {"numpy", "pydantic", "PIL", "dvc"} & {
        line.rpartition("|")[2].strip() for line in done.stderr.splitlines()
    }
