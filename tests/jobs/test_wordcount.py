from sparkmr.jobs.wordcount import job


def test_words_are_cut_at_any_white_space_and_kept_as_they_are():
    lines = ["the  cat\tThe", "", " cat. the "]
    assert job.simulate(lines) == [("The", 1), ("cat", 1), ("cat.", 1), ("the", 2)]
