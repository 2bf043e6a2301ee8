import pytest

import lexjax as lx
from lexjax.datasets.catalogue import BENCHMARKS
from lexjax.evaluation.analogy import Question
from lexjax.evaluation.tasks import load_task

PAIRS = [("cat", "dog"), ("Café", "tea"), ("1", "one")]
RATINGS = [7.5, -2, 9]


@pytest.mark.parametrize(
    "text",
    [
        "cat\tdog\t7.5\nCafé\ttea\t-2\n1\tone\t9",
        "\ufeffword1,word2,score\r\ncat,dog,7.5\r\nCafé,tea,-2\r\n1,one,9\r\n,,\r\n",
        "Wort A;Wort B;Urteil\rcat;dog;7,5\rCafé;tea;-2\r1;one;9\r",
        "cat  dog   7.5\n\nCafé tea −2\n  1 one 9\n",
        'cat, dog, "7,5"\n"Café", tea, -2\n1, one, 9\n',
        "# a comment\nMy rated pairs\n\nLEFT;RIGHT;SIM\ncat;dog;7.5\nCafé;tea;-2\n1;one;9\n",
        "My pairs, 2024\n,a,b,rating\n0,cat,dog,7.5\n1,Café,tea,-2\n2,1,one,9\n",
        "pos,word 1,word 2,sd,mean\nn,cat,dog,1,7.5\nn,Café,tea,2,-2\nn,1,one,0.5,9\n",
        "17,cat,dog,7.5\n3,Café,tea,-2\n9,1,one,9\n",
        "7.5\tcat\tdog\n-2\tCafé\ttea\n9\t1\tone\n",
        "cat\tdog\tN\t7.5\t8\t7\nCafé\ttea\tN\t-2\t1\n1\tone\tN\t9\t9\t9\n",
    ],
)
def test_pair_files_as_people_save_them(write, text):
    task = load_task(write("pairs.csv", text))
    assert (task.pairs, task.ratings) == (PAIRS, RATINGS)


def test_phrases_and_hashtags_stay_whole(write):
    task = load_task(write("p", "#nlp,new york city,1.5\nbig apple,hot dog stand,2.5\n"))
    assert task.pairs == [("#nlp", "new york city"), ("big apple", "hot dog stand")]


@pytest.mark.parametrize(
    "text",
    [
        ": royal\nman king woman queen\n: seats\nbig bed small sofa/couch\n",
        "Mine\n\na;b;c;d\n: royal;;;\nman;king;woman;queen\n: seats;;;\nbig;bed;small;sofa/couch",
        ",Type,W1,W2,W3,Target\n0,royal,man,king,woman,queen\n1,seats,big,bed,small,sofa/couch/",
        "a,b,c,d,type,n\nman,king,woman,queen,royal,1\nbig,bed,small,sofa/couch,seats,1",
        "b*,b,a*,a,group\nqueen,woman,king,man,royal\nsofa/couch,small,bed,big,seats",
        "A set of two tests\n: royal\nman king woman queen\n: seats\nbig bed small sofa/couch",
    ],
)
def test_analogy_files_as_people_save_them(write, text):
    assert load_task(write("questions", text)).questions == [
        Question(("man", "king", "woman"), ("queen",), "royal"),
        Question(("big", "bed", "small"), ("sofa", "couch"), "seats"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no task"),
        ("a b\nc d\n", "holds no task"),
        ("word1,word2,score\n", "holds no task"),
        ("a b 1\nc d x\ne f 2\n", "line 2 should hold two words and a rating"),
        ("a b n/a\nc d 1\ne f 2\n", "line 1 should hold two words and a rating"),
        ("a b #DIV/0!\nc d 1\ne f 2\n", "line 1 should hold two words and a rating"),
        ("w1,w2,score\np,q,high\nc,d,1\ne,f,2\n", "line 2 should hold two words and a rating"),
        ('"p\nq",b,1\nc,d,1\n', "line 1 opens a quote"),
        (": s\np q r\np q r s\np q r t\n", "line 2 should hold the four words"),
        ("noun,car,auto,9\nnoun,cat,dog,5\n", "Add a header"),
        ("p q r s 1\np q r t 1\n", "Add a header"),
        ("a,b,1\n,d,2\ne,f,3\n", "line 2 should hold two words and a rating"),
        ("a,b,7,5\nc,d,2,25\n", "line 1 .* decimal point"),
        ("w1,w2,ann,bob\na,b,1,2\n", "several columns that could be the rating: ann, bob"),
        ("p q r s\np q r\np q r t\n", "line 2 should hold the four words"),
        ("é b 1".encode("latin-1"), "not utf-8"),
    ],
)
def test_bad_files_get_a_message(write, content, message):
    with pytest.raises(lx.InputError, match=message):
        load_task(write("task", content))


def test_an_unknown_task_gets_the_nearest_name():
    with pytest.raises(lx.NotFoundError, match="Did you mean 'simlex'"):
        load_task("simlex999")


@pytest.mark.parametrize("name", BENCHMARKS)
def test_every_benchmark_has_its_published_size(data_folder, name):
    task = load_task(name)
    published = int(BENCHMARKS[name].description.split()[0].replace(",", ""))
    assert len(task.subjects()) == published


@pytest.mark.parametrize(
    ("name", "pair", "rating"),
    [
        ("simlex", ("old", "new"), 1.58),
        ("men-dev", ("berry", "seed"), 37),
        ("simverb-dev", ("hurt", "offend"), 6.81),
        ("rw", ("squishing", "squirt"), 5.88),
        ("de-ws353", ("Liebe", "Sex"), 8.46),
    ],
)
def test_the_right_columns_are_read(data_folder, name, pair, rating):
    task = load_task(name)
    assert (task.pairs[0], task.ratings[0]) == (pair, rating)


@pytest.mark.parametrize("name", ["ws353", "simlex", "google"])
def test_gensims_copies_hold_the_same_items(data_folder, monkeypatch, name):
    original = load_task(name)
    monkeypatch.delenv("LEXJAX_DATA")
    assert load_task(name) == original
