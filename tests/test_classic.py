"""The two classic programs: their layout, their options and their manners in a pipeline."""

import json
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter

import pytest
from support import ENVIRONMENT, run

import dumbluck as dl
from dumbluck._cli.classic import read_flags
from dumbluck._cli.classic.drop_dead import summary
from dumbluck._cli.classic.transcripts import BATCH

needs_perl = pytest.mark.skipif(not shutil.which("perl"), reason="needs perl")
JUMPS = dl.load("chutes-and-ladders").board.jumps
GAMES = BATCH + 904  # so that a second batch is begun and cut short
ENDLESS = [["drop_dead", "1e12"], ["chutes_n_ladders", "-g", "1000000000000", "-m"]]


def drop_dead(*words):
    return run(*words, program="drop_dead")


def chutes(*words):
    return run(*words, program="chutes_n_ladders")


def perl(script, *words, text=""):
    command = ["perl", "-e", script, "--", *words]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def dice_text():
    return drop_dead(GAMES, "--seed", 1).stdout


@pytest.fixture(scope="module")
def board_text():
    return chutes("-g", GAMES, "-m", "--seed", 1).stdout


def test_drop_dead_prints_games_that_follow_the_rules(dice_text):
    games, ending = dice_text.split("\n\n\n")
    rolls, scores, openings = Counter(), Counter(), Counter()
    for number, game in enumerate(games.split("\n\n"), 1):
        heading, *lines, total = game.split("\n")
        left, score = 5, 0
        for line in lines:
            faces = [int(face) for face in line.split(", ")]
            assert len(faces) == left
            left = sum(face not in (2, 5) for face in faces)
            score += sum(faces) if left == len(faces) else 0
        assert (heading, left, total) == (f"Game {number}", 0, f"game total: {score}")
        rolls[len(lines)] += 1
        scores[score] += 1
        openings[lines[0][0]] += 1
    assert f"\n{ending}" == summary(rolls, scores)
    assert rolls.total() == GAMES
    assert sum(scores.elements()) / GAMES == pytest.approx(837242 / 52117, abs=0.9)  # four standard errors
    assert all(abs(openings[face] - GAMES / 6) < 110 for face in "123456")  # the dice are not sorted


def test_drop_dead_summary():
    half = "#" * 50
    assert summary(Counter([5, 2]), Counter([0, 15])) == (
        "\nRolls Distribution for 2 games\nRolls: ##Graph## Percent% (Count)\n"
        f"02: {half} 50% (1)\n05: {half} 50% (1)\n"
        "\nScore Distribution for 2 games\nScore: ##Graph## Percent% (Count)\n"
        f"000: {half} 50% (1)\n015: {half} 50% (1)\n"
        "\nAverage rolls: 3\nAverage score: 7\n"
    )


@pytest.mark.parametrize(
    ("count", "games", "line"),
    [(1, 3, f"{'#' * 34} 33.3333%"), (15, 100, f"{'#' * 15} 15%"), (1, 10**7, "# 1e-05%")],
)
def test_drop_dead_bars_round_up(count, games, line):
    counts = Counter({1: count, 2: games - count})
    assert f"\n01: {line} ({count})\n" in summary(counts, counts)


@pytest.mark.parametrize("words", [[], ["0"], ["-3"], ["many"], ["2.5"], ["1", "2"], ["1", "--seed", "-1"]])
def test_drop_dead_refuses_a_bad_count(words):
    done = drop_dead(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.endswith("Usage: drop_dead GAMES [--seed N]\n")


def test_a_seed_gives_the_same_games_whatever_is_asked(dice_text, board_text):
    assert dice_text.startswith(drop_dead("--seed=1", 3).stdout.split("\nRolls")[0])
    assert re.sub("mvcnt.*\n", "", board_text).startswith(chutes("-s", 1, "-g", 3).stdout)
    assert chutes("-g", 9).stdout != chutes("-g", 9).stdout


def replayed(game):
    """Check a game's lines against the board, and give its tally."""
    tally, square = {}, 0
    for count, line in enumerate(re.findall("mvcnt.*", game), 1):
        spin = int(line[17])
        landing = square + spin
        end = square if landing > 100 else JUMPS.get(landing, landing)
        jump = "up ladder" if end > landing else "down chute"
        action = "stay" if landing > 100 else "advance" if end == landing else jump
        assert line == f"mvcnt={count:4}, spin={spin}, start={square:2}, end={end:3} ({action})"
        tally["move"], square = count, end
        tally.setdefault("spin", Counter())[str(spin)] += 1
        if action == jump:
            tally.setdefault(jump, Counter())[str(landing)] += 1
        else:
            tally[action] = tally.get(action, 0) + 1
    assert square == 100
    return tally


def test_chutes_prints_games_that_follow_the_rules(board_text):
    games = re.findall(r"(.*?)\$VAR1 = (.*?);\n(Game[^\n]*)\n", board_text, re.DOTALL)
    moves = 0
    for number, (lines, block, closing) in enumerate(games, 1):
        tally = replayed(lines)
        assert json.loads(block.replace(" =>", ":").replace("'", '"')) == tally
        assert closing == f"Game = {number} , Moves = {tally['move']}"
        moves += tally["move"]
    assert len(games) == GAMES
    assert moves / GAMES == pytest.approx(39.598, abs=1.45)  # four standard errors


@needs_perl
def test_perl_evals_each_block_and_dumps_it_back_the_same(board_text):
    script = r"""
        use Data::Dumper; no warnings;
        $Data::Dumper::Sortkeys = sub { [sort { $a <=> $b or $a cmp $b } keys %{$_[0]}] };
        local $/; my $text = <STDIN>;
        $text =~ s/(\$VAR1 = .*?;\n)/Dumper(eval($1) or die $@)/gse == 5000 or die;
        print $text;
    """
    assert perl(script, text=board_text) == board_text


LINES = [
    *["", "-g 5", "--games 5", "-GAMES=5", "--Ga=7", "+g 3", "+g=3", "-m", "--MOV", "-h", "--he -m"],
    *["-g 0", "-g -4", "-g +4", "-g 007", "-g 1_000", "-g 2 -g 3", "-s 4 -g 2", "x -m y", "-- -m", "-"],
    *["-g", "-g=", "-g5", "-g 1.5", "-g 1e3", "-g x", "-g -m", "-g --", "-m=1", "-m=", "-mg 3", "-x", "-5"],
    *["-gamess 2", "---g 2", "-nomoves", "-=3", "+", "-g 0x10", "-g==3", "-m 3"],
]


@needs_perl
@pytest.mark.parametrize("line", LINES)
def test_options_are_read_as_getopt_long_reads_them(line):
    script = r"""
        use Getopt::Long; use JSON::PP;
        GetOptions(\%given, "games=i", "moves", "seed=i", "help") or print("null"), exit;
        $_ += 0 for values %given;
        print encode_json([\%given, \@ARGV]);
    """
    try:
        ours = list(read_flags(line.split(), {"games": int, "moves": bool, "seed": int, "help": bool}))
    except dl.GameError:
        ours = None
    assert ours == json.loads(perl(script, *line.split()))


@pytest.mark.parametrize(("line", "games"), [("", 1), ("-games 0", 1), ("-games -2", 0), ("-G=3", 3)])
def test_chutes_counts_games(line, games):
    done = chutes(*line.split())
    assert (done.returncode, done.stdout.count("$VAR1"), done.stderr) == (0, games, "")


@pytest.mark.parametrize(("line", "code"), [("stray", 1), ("-g many", 2), ("-x", 2)])
def test_chutes_refuses_with_the_usage(line, code):
    done = chutes(*line.split())
    assert (done.returncode, done.stdout) == (code, "")
    assert re.fullmatch("Error: .*\nUsage: .*\n", done.stderr)


def test_chutes_manual():
    done = chutes("-help")
    assert done.returncode == 1
    assert "-games N" in done.stdout


def started(command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(command, env=ENVIRONMENT, **pipes)
    assert process.stdout.readline()
    return process


@pytest.mark.parametrize("command", ENDLESS)
def test_a_closed_pipe_is_silent(command):
    with started(command) as process:
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("command", ENDLESS)
def test_ctrl_c_exits_130_even_with_a_full_pipe(command):
    with started(command) as process:
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read()) == (130, b"")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("command", ENDLESS)
def test_memory_stays_flat(command):
    def peak_after(megabytes):
        for _ in range(megabytes):
            process.stdout.read(10**6)
        with open(f"/proc/{process.pid}/status") as status:
            return int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])

    with started(command) as process:
        early, late = peak_after(30), peak_after(60)
        process.stdout.close()
    assert late - early < 20_000  # kB
