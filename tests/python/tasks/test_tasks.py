"""From a model's outputs to a task's answers."""

import json
import subprocess
import sys

import numpy as np
import pytest
import sampan
from canned import PICTURE, canned, classifier_settings, detector, detector_settings, noise, typed
from PIL import Image

SEGMENTER = {"Deploy": {"transforms": [{"type": "Resize", "target_size": [4, 2]}]}}


def boxes(detections):
    return [(one.label, *(round(side, 3) for side in one.box)) for one in detections]


def test_classes_come_best_first(tmp_path):
    model = canned(tmp_path, [[[0.125, 0.5, 0.375]]], classifier_settings(["猫", "狗", "null"], topk=2))
    assert sampan.Classifier(model)(noise(9, 9)) == [(1, "狗", 0.5), (2, "null", 0.375)]
    assert len(sampan.Classifier(model, top=9)(noise(9, 9))) == 3
    assert sampan.Classifier(model, threshold=0.375)(noise(9, 9)) == [(1, "狗", 0.5)]


def test_logits_become_probabilities_and_many_labels_stay_as_they_are(tmp_path):
    best, _ = sampan.Classifier(canned(tmp_path / "a", [[[0, np.log(3)]]]))(noise(9, 9))
    assert best == (1, "1", pytest.approx(0.75))
    settings = classifier_settings() | {"PostProcess": {"MultiLabelThreshOutput": {"threshold": 0.6}}}
    many = sampan.Classifier(canned(tmp_path / "b", [[[0.75, 0.5, 0.875]]], settings))
    assert many(noise(9, 9)) == [(2, "2", 0.875), (0, "0", 0.75)]
    many = sampan.Classifier(canned(tmp_path / "c", [[[np.log(3), -1, np.log(4)]]], settings))
    assert many(noise(9, 9)) == [(2, "2", pytest.approx(0.8)), (0, "0", pytest.approx(0.75))]


def verdicts(folder, scores, step, arguments, **options):
    steps = {"SavePreLabel": {"save_dir": "."}, step: arguments}
    model = canned(folder, [[scores]], classifier_settings() | {"PostProcess": steps})
    return [one.label for one in sampan.Classifier(model, **options)(noise(9, 9))]


def test_a_verdict_need_not_be_the_best_score(tmp_path):
    names = {"label_0": "nobody", "label_1": "someone"}
    assert verdicts(tmp_path, [0.25, 0.75], "ThreshOutput", {"threshold": 0.75, **names}) == ["someone"]
    assert verdicts(tmp_path, [0.25, 0.75], "ThreshOutput", {"threshold": 0.9, **names}) == ["nobody"]
    scores, unsure = [0.5, 0.375, 0.125], {"threshold": 0.5, "default_label_index": 2}
    assert verdicts(tmp_path, scores, "ThreshOutput", unsure, top=2) == ["2", "0"]
    assert verdicts(tmp_path, scores, "ThreshOutput", unsure | {"threshold": 0.4}) == ["0"]
    for index in (-1, 3):
        with pytest.raises(sampan.ModelError, match=f"default_label_index is {index}, but the model has 3"):
            verdicts(tmp_path, scores, "ThreshOutput", {"default_label_index": index})


@pytest.mark.parametrize(("main", "count"), [("MultiLabelThreshOutput", 2), ("SavePreLabel", 1), (None, 1)])
def test_the_main_indicator_chooses_among_the_steps_that_give_answers(tmp_path, main, count):
    steps = {"main_indicator": main, "Topk": {"topk": 1}, "MultiLabelThreshOutput": {}, "SavePreLabel": {}}
    model = canned(tmp_path, [[[0.75, 0.625]]], classifier_settings() | {"PostProcess": steps})
    assert len(sampan.Classifier(model)(noise(9, 9))) == count


@pytest.mark.parametrize("threshold", [[0.9, 0.2, 0.2], {"default": 0.2, 0: 0.9}])
def test_each_label_may_have_its_own_threshold(tmp_path, threshold):
    arguments = (tmp_path, [0.8, 0.3, 0.4], "MultiLabelThreshOutput", {"threshold": threshold})
    assert verdicts(*arguments) == ["2", "1"]
    assert verdicts(*arguments, threshold=0.35) == ["0", "2"]


def test_attributes_are_labels(tmp_path):
    person = np.zeros(26)
    person[[1, 13, 18, 22, 25]] = 0.4, 0.7, 0.55, 0.9, 0.45
    assert verdicts(tmp_path, person, "PersonAttribute", None) == ["Female", "Skirt&Dress", "Glasses"]
    vehicle = 0.6 * np.eye(19)[9] + 0.7 * np.eye(19)[10]
    assert verdicts(tmp_path, vehicle, "VehicleAttribute", {"type_threshold": 0.8}) == ["black"]
    assert verdicts(tmp_path, np.eye(6)[5], "TableAttribute", {}) == ["Horizontal"]
    with pytest.raises(sampan.UnsupportedError, match="not supported: NormalizeFeatures"):
        verdicts(tmp_path, person, "NormalizeFeatures", None)


def test_a_file_of_labels_that_the_settings_name_is_looked_for_beside_them(tmp_path):
    arguments = (tmp_path / "model", [0, 1], "Topk", {"topk": 1, "class_id_map_file": "../pets.txt"})
    (tmp_path / "pets.txt").write_text("0 cat\n1 dog\n")
    assert verdicts(*arguments) == ["1"]
    (tmp_path / "pets.txt").rename(tmp_path / "model/pets.txt")
    assert verdicts(*arguments) == ["dog"]


@pytest.mark.parametrize("name", ["inference.yml", "inference_cls.yaml"])
def test_a_classifiers_settings_are_found(tmp_path, name):
    model = canned(tmp_path, [[[0, 1]]], classifier_settings(["a", "b"]), name=name)
    assert sampan.Classifier(model).labels == ("a", "b")


@pytest.mark.parametrize(
    "text",
    [
        "猫\na b",
        "\ufeff猫\r\na b\r\n",
        "猫\ra b\r",
        " 猫 \t\na b \n\n \n",
        "0 猫\n1 a b\n",
        "0,猫\n1,a b",
        "0 猫\xa0\n1\xa0a\xa0b",
        "0: 猫\n1: a b",
    ],
)
def test_label_files_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    assert sampan.Classifier(canned(tmp_path, [[[0, 1]]]), labels=tmp_path / "labels.txt").labels == (
        "猫",
        "a b",
    )


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"a\nb\nc", "3 labels in .*labels.txt, but the model has 2 classes"),
        (b"a\n\nb", "line 2 is empty"),
        (b"\n", "no labels"),
        ("猫\n狗".encode("gbk"), "is not UTF-8"),
        ("a\nb".encode("utf-16-le"), "line 1 is not UTF-8"),
    ],
)
def test_label_files_that_are_refused(tmp_path, contents, message):
    (tmp_path / "labels.txt").write_bytes(contents)
    with pytest.raises(sampan.ModelError, match=message):
        sampan.Classifier(canned(tmp_path, [[[0, 1]]]), labels=tmp_path / "labels.txt")


def test_rows_are_filtered_sorted_and_kept_inside_the_picture(tmp_path):
    rows = [
        [0, 0.6, -5, 2, 30, 99],
        [1, 0.9, 1, 2, 3, 4],
        [1, 0.4, 5, 5, 9, 9],
        [-1, 0.9, 1, 1, 2, 2],
        [0, 0.9, 50, 1, 60, 2],
        [0, 0.9, np.nan, 1, 9, 2],
    ]
    model = detector(tmp_path, rows)
    assert boxes(sampan.Detector(model)(noise(20, 40))) == [("b", 1, 2, 3, 4), ("a", 0, 2, 30, 20)]
    assert len(sampan.Detector(model, threshold=0.3)(noise(20, 40))) == 3
    assert boxes(sampan.Detector(model, top=1)(noise(20, 40))) == [("b", 1, 2, 3, 4)]


@pytest.mark.parametrize(("arch", "box"), [("SSD", [0.25, 0.25, 0.5, 1]), ("YOLO", [16, 8, 32, 32])])
def test_a_model_that_is_not_told_the_size_has_its_boxes_scaled(tmp_path, arch, box):
    model = canned(tmp_path, [[[0, 0.9, *box]]], detector_settings(arch=arch))
    assert boxes(sampan.Detector(model)(noise(20, 80))) == [("a", 20, 5, 40, 20)]


@pytest.mark.parametrize(
    ("step", "inputs", "box"),
    [
        ({"LetterBoxResize": {"target_size": 20}}, {}, [1, 6, 10, 15]),
        ({"LetterBoxResize": {"target_size": 20}}, {"scale_factor": ([-1, 2], "float32")}, [2, 12, 20, 30]),
        ({"WarpAffine": {"keep_res": True}}, {}, [14, 8, 32, 26]),
    ],
)
def test_margins_are_taken_off_boxes(tmp_path, step, inputs, box):
    model = canned(
        tmp_path, [[[0, 0.9, *box]]], detector_settings(Preprocess=typed(**step)), PICTURE | inputs
    )
    assert boxes(sampan.Detector(model)(noise(20, 40))) == [("a", 2, 2, 20, 20)]


@pytest.mark.parametrize(("more", "side"), [({}, 10), ({"fpn_stride": [8]}, 20)])
def test_only_picodet_leaves_its_candidates_unscaled(tmp_path, more, side):
    inputs = PICTURE | {"scale_factor": ([-1, 2], "float32")}
    model = canned(tmp_path, [[[[0, 0, 10, 10]]], [[[0.9]]]], detector_settings(**more), inputs)
    assert boxes(sampan.Detector(model)(noise(64, 128))) == [("a", 0, 0, side, side)]


@pytest.mark.parametrize(
    ("more", "want"),
    [
        ({"draw_threshold": {0: 0.95, 1: 0.1}}, [("b", 4, 4, 8, 8), ("b", 30, 0, 32, 2)]),
        ({"layout_merge_bboxes_mode": "large"}, [("a", 2, 2, 20, 20)]),
        ({"layout_merge_bboxes_mode": {0: "union", 1: "small"}}, [("b", 4, 4, 8, 8)]),
        ({"layout_unclip_ratio": 2.0}, [("a", 0, 0, 29, 29), ("b", 2, 2, 10, 10)]),
        ({"layout_unclip_ratio": {1: [0.5, 2]}}, [("a", 2, 2, 20, 20), ("b", 5, 2, 7, 10)]),
        ({"Global": {"model_name": "PP-DocLayoutV3"}}, [("a", 2, 2, 20, 20)]),
    ],
)
def test_paddlexs_steps_on_boxes(tmp_path, more, want):
    model = detector(tmp_path, [[0, 0.9, 2, 2, 20, 20], [1, 0.8, 4, 4, 8, 8], [1, 0.2, 30, 0, 32, 2]], **more)
    assert boxes(sampan.Detector(model)(noise(40, 40))) == want


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"draw_threshold": {"cat": 0.5}}, '"cat" is not a class\'s id'),
        ({"draw_threshold": {10**9: 0.5}}, "id from 0 to 16383"),
        ({"layout_merge_bboxes_mode": "big"}, "is big, not union"),
        ({"layout_unclip_ratio": 0}, "must be above 0"),
        ({"tracker": {"conf_thres": 0.4}}, "for tracking"),
    ],
)
def test_steps_on_boxes_that_are_refused(tmp_path, more, message):
    with pytest.raises(sampan.Error, match=message):
        sampan.Detector(detector(tmp_path, [[0] * 6], **more))


def test_a_rotated_box_keeps_its_corners(tmp_path):
    model = canned(tmp_path, [[[1, 0.75, 16, 2, 30, 8, 20, 40, 4.2, 14]]], detector_settings())
    black = np.zeros((320, 128, 3), np.uint8)
    (found,) = sampan.Detector(model)(black)
    assert found.corners == ((32, 20), (60, 80), (40, 320), (8, 140))
    assert found.box == pytest.approx((8.4, 20, 60, 320))
    drawing = np.array(sampan.draw(black, [found]))
    assert drawing[150, 35].any() and not drawing[300, 12].any()


def test_candidates_are_suppressed_within_each_class(tmp_path):
    candidates = [[[0, 0, 10, 10], [1, 0, 11, 10], [20, 0, 30, 10]]]
    model = canned(tmp_path, [candidates, [[[0.9, 0.8, 0.7], [0.1, 0.6, 0.1]]]], detector_settings())
    want = [("a", 0, 0, 10, 10), ("a", 20, 0, 30, 10), ("b", 1, 0, 11, 10)]
    assert boxes(sampan.Detector(model)(noise(32, 64))) == want


def test_picodets_distances(tmp_path):
    scores = [np.zeros((1, cells, 2), np.float32) for cells in (32, 8)]
    odds = [np.full((1, cells, 4, 3), -99, np.float32) for cells in (32, 8)]
    scores[0][0, 10, 1], scores[1][0, 7, 0] = 0.9, 0.8
    odds[0][0, 10, [0, 1, 1, 2, 3], [1, 0, 1, 2, 1]] = 0  # 1, 0.5, 2 and 1 strides from (20, 12)
    odds[1][0, 7, range(4), [1, 1, 0, 0]] = 0  # from (56, 24)
    outputs = [*scores, *(level.reshape(1, -1, 12) for level in odds)]
    model = canned(tmp_path, outputs, detector_settings(fpn_stride=[8, 16]))
    assert boxes(sampan.Detector(model)(noise(96, 128))) == [("b", 24, 24, 72, 60), ("a", 80, 24, 112, 72)]


def test_layout_reads_down_each_column(tmp_path):
    page = [
        (10, 5, 190, 15),  # a title over two columns, whose paragraphs end at one height
        *((10, 20, 95, 50), (10, 55, 95, 90), (105, 20, 190, 50), (105, 55, 190, 90)),
        (10, 95, 190, 120),  # a figure
        *((10, 125, 101, 190), (100, 124, 190, 150), (100, 155, 190, 170)),
    ]
    scores = np.random.default_rng(0).permutation(len(page)) / 100 + 0.8
    rows = [[0, score, *box] for score, box in zip(scores, page, strict=True)]
    extras = [[0, 0.6, 11, 21, 95, 50], [1, 0.7, 0, 0, 200, 200]]
    model = detector(tmp_path, rows + extras, ["text", "image"])
    assert [one.box for one in sampan.Detector(model).layout(noise(200, 200))] == page


def test_duplicates_are_judged_before_boxes_are_cut_to_the_picture(tmp_path):
    model = detector(tmp_path, [[0, 0.9, 0, 0, 9, 9], [0, 0.8, -40, 0, 9, 9]])
    assert len(sampan.Detector(model).layout(noise(20, 20))) == 2


def test_a_models_own_reading_order_is_kept(tmp_path):
    model = detector(tmp_path, [[0, 0.9, 0, 0, 5, 5, 1, 0], [1, 0.8, 0, 9, 5, 15, 0, 0]])
    assert [one.label for one in sampan.Detector(model).layout(noise(20, 20))] == ["b", "a"]


def test_masks_come_at_the_pictures_size(tmp_path):
    classes = np.array([[[0, 1, 2, 2], [3, 3, 2, 2]]], np.int64)
    result = sampan.Segmenter(canned(tmp_path, [classes], SEGMENTER, name="deploy.yaml"))(noise(6, 8))
    np.testing.assert_array_equal(
        result.mask, classes[0].repeat(3, 0).repeat(2, 1).astype(np.int32), strict=True
    )
    assert result.shares() == [(2, "2", 0.5), (3, "3", 0.25), (0, "0", 0.125), (1, "1", 0.125)]


@pytest.mark.parametrize("classes", [1, 3])
def test_scores_are_resized_before_the_best_is_taken(tmp_path, classes):
    scores = np.random.default_rng(1).random((1, classes, 2, 4), np.float32)
    planes = np.array(
        [Image.fromarray(plane).resize((41, 23), Image.Resampling.BILINEAR) for plane in scores[0]]
    )
    mask = sampan.Segmenter(canned(tmp_path, [scores], SEGMENTER))(noise(23, 41)).mask
    np.testing.assert_array_equal(mask, planes.argmax(0) if classes > 1 else planes[0] > 0.5)


def test_padding_is_no_part_of_a_mask(tmp_path):
    model = canned(tmp_path, [], {"Deploy": {"transforms": [{"type": "Padding", "target_size": [16, 12]}]}})
    picture = noise(7, 9)
    np.testing.assert_array_equal(sampan.Segmenter(model)(picture).mask, picture.argmax(2))


@pytest.mark.parametrize("kind", ["classes", "scores"])
@pytest.mark.parametrize(
    ("steps", "first"),
    [
        (typed(PaddingByAspectRatio={}, Resize={"target_size": [4, 4]}), 0),
        (typed(ScalePadding={"target_size": [4, 4]}), 3),
    ],
)
def test_nor_is_padding_that_was_resized(tmp_path, kind, steps, first):
    """Each of the output's rows is a class, and covers four of the padded picture's."""
    classes = np.arange(4).repeat(4).reshape(1, 4, 4)
    output = classes if kind == "classes" else np.eye(4, dtype=np.float32)[classes].transpose(0, 3, 1, 2)
    model = canned(tmp_path, [np.ascontiguousarray(output)], {"Deploy": {"transforms": steps}})
    assert sampan.Segmenter(model)(noise(10, 16)).mask[:, 0].tolist() == [(first + y) // 4 for y in range(10)]


def test_the_wrong_model_or_argument_is_named(tmp_path):
    finder, rows = detector(tmp_path / "finder", [[2, 0.9, 0, 0, 5, 5]]), [[[0, 0.9, 0, 0, 5, 5]]]
    odd = canned(tmp_path / "odd", rows, detector_settings(), PICTURE | {"words": ([-1, 1], "int64")})
    bare = canned(tmp_path / "bare", rows)
    anomalies = canned(tmp_path / "anomalies", [], SEGMENTER | {"Global": {"model_name": "STFPM"}})
    for make, error, message in [
        (lambda: sampan.Classifier(finder), sampan.ModelError, "of a classifier, but of a detector"),
        (lambda: sampan.Segmenter(bare), sampan.ModelError, r"is not a segmenter: it gives float32\[1,6\]"),
        (lambda: sampan.Segmenter(anomalies), sampan.UnsupportedError, "STFPM's map"),
        (lambda: sampan.Detector(bare), sampan.ModelError, "no infer_cfg.yml"),
        (lambda: sampan.Detector(odd), sampan.ModelError, 'input "words"'),
        (
            lambda: sampan.Detector(finder)(noise(9, 9)),
            sampan.ModelError,
            "class 2, but has labels for only 2",
        ),
        (lambda: sampan.Detector(finder, threshold=50), sampan.InputError, "from 0 to 1, not 50"),
        (lambda: sampan.Detector(finder, top=0), sampan.InputError, "top must be"),
        (
            lambda: sampan.Detector(finder, labels=tmp_path / "absent"),
            sampan.ModelError,
            "absent: there is no such",
        ),
        (lambda: sampan.Detector(None), sampan.InputError, "model must be a path"),
    ]:
        with pytest.raises(error, match=message):
            make()
    assert len(sampan.Detector(bare, settings=finder / "infer_cfg.yml")(noise(32, 64))) == 1


def test_a_sampan_file_brings_its_settings(tmp_path):
    sampan.opt(detector(tmp_path / "model", [[1, 0.9, 1, 2, 3, 4]]), tmp_path / "model.sampan")
    assert boxes(sampan.Detector(tmp_path / "model.sampan")(noise(9, 9))) == [("b", 1, 2, 3, 4)]


def test_the_commands(tmp_path):
    def run(name, model, *flags):
        command = [sys.executable, "-m", "sampan", name, tmp_path / "p.png", "--model", model, *flags]
        return subprocess.check_output([*command, "--draw", tmp_path / "out"], encoding="utf-8")

    Image.fromarray(noise(20, 40)).save(tmp_path / "p.png")
    classifier = canned(tmp_path / "c", [[[0.25, 0.75]]], classifier_settings(["猫", "\x1b[2J"]))
    assert run("classify", classifier) == "0.7500  \\x1b[2J\n0.2500  猫\n"
    finder = detector(tmp_path / "d", [[0, 0.75, 1, 12, 3, 14], [1, 0.25, 1, 2, 3, 4.5]])
    assert run("detect", finder) == "0.7500      1    12     3    14  a\n"
    first, _ = json.loads(run("layout", finder, "--json", "--threshold", "0.1"))["detections"]
    assert first == {"class_id": 1, "label": "b", "score": 0.25, "box": [1, 2, 3, 4.5]}
    segmenter = canned(tmp_path / "s", [np.array([[[7, 7, 7, 300]]], np.int32)], SEGMENTER)
    report = json.loads(run("segment", segmenter, "--json", "--masks", tmp_path / "out"))
    assert report["classes"][0] == {"class_id": 7, "label": "7", "share": 0.75}
    assert np.array(Image.open(tmp_path / "out/p_mask.png"))[0].tolist() == [7] * 30 + [300] * 10
    names = {f"p_{name}.png" for name in ("classify", "detect", "layout", "segment", "mask")}
    assert {file.name for file in (tmp_path / "out").iterdir()} == names


def test_finding_nothing_is_said_and_is_no_failure(tmp_path):
    Image.fromarray(noise(9, 9)).save(tmp_path / "p.png")
    command = [sys.executable, "-m", "sampan", "detect", "p.png", "--model", detector(tmp_path, [[0] * 6])]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path)
    assert not done.stdout and "p.png: nothing scores above the threshold" in done.stderr


@pytest.mark.parametrize(
    ("labels", "is_tinted"), [((), False), (("_background_", "cat"), False), (("road", "car"), True)]
)
def test_a_background_is_not_tinted(labels, is_tinted):
    picture, mask = np.zeros((200, 400, 3), np.uint8), np.zeros((200, 400), np.int32)
    mask[:, 200:] = 1
    drawing = np.array(sampan.draw(picture, sampan.Segmentation(mask, labels)))
    assert drawing[-1, -1].any() and drawing[-1, 0].any() == is_tinted and not picture.any()


def test_trained_models(shared):
    labels = shared / "labels/imagenet1k_label_list.txt"
    best = sampan.Classifier(shared / "models/old_shufflenetv2", labels=labels)(
        shared / "images/tabby_cat.jpg"
    )[0]
    assert best.label == "tabby, tabby cat"
    street = np.array(Image.open(shared / "images/000000087038.jpg"))
    planes = ((street - np.float32([123, 117, 104])) / np.float32(127.502231)).transpose(2, 0, 1)
    feed = {"image": planes[None], "im_shape": [street.shape[:2]], "scale_factor": [[1, 1]]}
    rows = sampan.load(shared / "models/blazeface").run(feed)[0]
    best = sampan.Detector(shared / "models/blazeface", threshold=0.1)(street)[0]
    assert (best.class_id, best.score, *best.box) == pytest.approx(rows[rows[:, 1].argmax()], abs=1e-3)
