from helpers import run

from captionist.storage.files import write_json


def test_two_prediction_files_are_compared_on_their_shared_images(tmp_path):
    truth = {f"{number}.jpg": f"a photo of thing{number} in place{number}" for number in range(60)}
    worse = {
        image: "a photo" if number % 2 else text for number, (image, text) in enumerate(truth.items()) if number < 50
    }
    for name, captions in (("truth", truth), ("worse", worse)):
        write_json(tmp_path / f"{name}.json", [{"image": image, "caption": text} for image, text in captions.items()])
    text = run("captionist", "compare", "worse.json", "truth.json", "--references", "truth.json", cwd=tmp_path).stdout
    assert "0 are in A alone, 10 in B alone" in text
    assert text.count("more than sampling noise") == 6
    same = run("captionist", "compare", "worse.json", "worse.json", "--references", "truth.json", cwd=tmp_path).stdout
    assert same.count("within sampling noise") == 6
