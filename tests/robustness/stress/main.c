/* Random actions from several threads, with frames in flight.
 *
 *   CUDAIMGFILTER_TEST_ACTIONS   how many, on each back end
 *   CUDAIMGFILTER_TEST_SEED      the first round's seed; each further round adds 1
 *
 * A seed fixes each thread's actions, but not how the threads interleave. */
#include "round.h"

#include "../support/late-cpu.h"
#include "tests/support/pipeline.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <gst/base/gstbasetransform.h>
#include <stdatomic.h>
#include <stdio.h>

enum { DEFAULT_ACTIONS = 5000, ROUND_ACTIONS = 250, HANG_SECONDS = 10, PAUSE_MICROSECONDS = 400 };

typedef struct {
  Round *round;
  const Action *actions;
  GRand *random;
  GThread *thread;
  const char *_Atomic doing;
} Actor;

static atomic_uint_fast64_t n_frames;
static atomic_uint n_rounds_done;

void round_fail(Round *round, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  printf("CUDAIMGFILTER_TEST_SEED=%u: %s memory, %s, %" G_GUINT64_FORMAT
         " items in, %u awaited; interrupted %d; the sink blocks %d, prerolls %d, flushes %d, has "
         "a pool of %u, wants CUDA memory %d\nLatest actions:",
         round->seed, round->is_cuda_input ? "CUDA" : "system",
         gst_element_state_get_name(round->state), round->n_items, round->expected.length,
         round->is_interrupted, round->sink_blocks, round->sink_prerolls, round->sink_flushes,
         round->sink_pool_size, round->sink_wants_cuda);
  for (guint i = MAX(round->n_recent, N_RECENT) - N_RECENT; i < round->n_recent; i++)
    printf(" %s;", round->recent[i % N_RECENT]);
  test_fail("\n%s", message);
}

void round_pause(Round *round, GRand *random) {
  ROUND_LOCKED(round);
  guint64 until = round->n_items + g_rand_int_range(random, 0, 7);
  gint64 deadline = g_get_monotonic_time() + PAUSE_MICROSECONDS;
  while (round->n_items < until && g_cond_wait_until(&round->changed, &round->lock, deadline))
    continue;
}

/* FALSE once the round has had all its actions. */
static gboolean act(Actor *actor) {
  Round *round = actor->round;
  const Action *action = actor->actions;
  int total = 0;
  for (const Action *each = action; each->name; each++)
    total += each->weight;
  for (int pick = g_rand_int_range(actor->random, 0, total); pick >= action->weight; action++)
    pick -= action->weight;

  g_mutex_lock(&round->lock);
  gboolean goes_on = round->actions_left > 0;
  if (goes_on) {
    round->actions_left--;
    round->recent[round->n_recent++ % N_RECENT] = action->name;
    g_cond_broadcast(&round->changed);
  }
  g_mutex_unlock(&round->lock);
  actor->doing = action->name;
  if (goes_on)
    action->run(round, actor->random);
  return goes_on;
}

/* Waits for up to seven frames to come out, so that a slow back end gets as many for each action
 * as a fast one. The application does not wait for those that it has paused. */
static void await_turn(Actor *actor) {
  Round *round = actor->round;
  actor->doing = "waiting for frames";
  round_pause(round, actor->random);
  ROUND_LOCKED(round);
  guint64 until = round->n_frames_out + g_rand_int_range(actor->random, 0, 8);
  while (round->n_frames_out < until && round->actions_left > 0 &&
         !(round->sink_prerolls && actor->actions == application_actions))
    g_cond_wait(&round->changed, &round->lock);
}

static gpointer interfere(gpointer data) {
  Actor *actor = data;
  while (act(actor))
    await_turn(actor);
  if (actor->actions == application_actions)
    application_set_state(actor->round, GST_STATE_PLAYING);
  actor->doing = NULL;
  return NULL;
}

static gpointer stream(gpointer data) {
  Actor *actor = data;
  Round *round = actor->round;
  for (gboolean goes_on = TRUE; goes_on;) {
    g_mutex_lock(&round->lock);
    while (round->is_interrupted)
      g_cond_wait(&round->changed, &round->lock);
    g_mutex_unlock(&round->lock);
    g_mutex_lock(&round->stream_lock);
    actor->doing = "frame";
    for (int i = g_rand_int_range(actor->random, 1, 8); i > 0; i--)
      upstream_push_frame(round, actor->random);
    goes_on = act(actor);
    g_mutex_unlock(&round->stream_lock);
  }
  /* No frame will follow to say so. */
  g_autoptr(GstQuery) drain = gst_query_new_drain();
  gst_pad_peer_query(round->source, drain);
  ROUND_SET(round, is_sending_sticky, FALSE);
  actor->doing = NULL;
  return NULL;
}

static void await_actors(Round *round, Actor *actors, int n_actors) {
  gint64 patience = HANG_SECONDS * G_USEC_PER_SEC * test_env_number("CK_TIMEOUT_MULTIPLIER", 1);
  gint64 deadline = g_get_monotonic_time() + patience;
  for (int i = 0; i < n_actors; i++) {
    while (actors[i].doing && g_get_monotonic_time() < deadline)
      g_usleep(2000);
    if (actors[i].doing) {
      for (int k = 0; k < n_actors; k++)
        printf("thread %d: %s\n", k, actors[k].doing ? actors[k].doing : "done");
      round_fail(round, "the round hangs");
    }
    g_thread_join(actors[i].thread);
    g_rand_free(actors[i].random);
  }
}

static gboolean takes_cuda_memory(GstElement *filter) {
  g_autoptr(GstCaps) caps = gst_pad_get_pad_template_caps(GST_BASE_TRANSFORM_SINK_PAD(filter));
  return test_on_cuda() && caps_have_cuda_memory(caps);
}

static void start_round(Round *round) {
  round->subject = round->seed % 5 == 1 ? &tensor_subject : &filter_subject;
  round->filter = gst_object_ref_sink(gst_element_factory_make(round->subject->name, NULL));
  round->uses_cuda_memory = round->seed % 3 == 0 && takes_cuda_memory(round->filter);
  round->sink_wants_cuda = round->uses_cuda_memory;
  round->shape = (int)(round->seed / 3 % N_SHAPES);
  round->settings = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Setting)), 1);
  set_properties(round->filter, round->subject->fixed_properties);
  gst_util_set_object_arg(G_OBJECT(round->filter), "backend", test_backend());
  judge_attach(round);
  application_attach(round);
  downstream_attach(round);
  application_set_state(round, GST_STATE_PLAYING);
}

static void end_round(Round *round) {
  upstream_finish(round);
  application_set_state(round, GST_STATE_NULL);
  n_frames += round->n_frames_out;
  gst_object_unref(round->filter);
  gst_object_unref(round->source);
  gst_object_unref(round->sink);
  g_array_unref(round->settings);
}

static void play_round(gpointer seed, gpointer unused) {
  Round round = {.seed = GPOINTER_TO_UINT(seed), .actions_left = ROUND_ACTIONS};
  Actor actors[] = {{.actions = upstream_actions},
                    {.actions = application_actions},
                    {.actions = property_actions},
                    {.actions = downstream_actions}};
  test_note("the round with seed %u, or one beside it", round.seed);
  test_allow_seconds(2 * HANG_SECONDS);
  make_cpu_finish_late(round.seed % 4 != 0);
  start_round(&round);
  for (guint i = 0; i < G_N_ELEMENTS(actors); i++) {
    actors[i].round = &round;
    actors[i].random = g_rand_new_with_seed_array((guint32[]){round.seed, i}, 2);
    actors[i].doing = "starting";
    actors[i].thread = g_thread_new("actor", i == 0 ? stream : interfere, &actors[i]);
  }
  await_actors(&round, actors, G_N_ELEMENTS(actors));
  end_round(&round);
  guint n_actions = ++n_rounds_done * ROUND_ACTIONS;
  if (n_actions % 20000 == 0)
    printf("     %u actions\n", n_actions);
}

TEST(no_frame_is_lost_repeated_reordered_or_wrong) {
  guint seed = MAX(test_env_number("CUDAIMGFILTER_TEST_SEED", 1), 1);
  guint64 n_actions = test_env_number("CUDAIMGFILTER_TEST_ACTIONS", DEFAULT_ACTIONS);
  n_frames = 0;
  n_rounds_done = 0;
  GThreadPool *rounds =
      g_thread_pool_new(play_round, NULL, CLAMP((int)g_get_num_processors() / 2, 2, 6), TRUE, NULL);
  for (guint64 done = 0; done < n_actions; done += ROUND_ACTIONS)
    g_thread_pool_push(rounds, GUINT_TO_POINTER(seed++), NULL);
  g_thread_pool_free(rounds, FALSE, TRUE);
  printf("     %u actions, %" G_GUINT64_FORMAT " frames checked\n", n_rounds_done * ROUND_ACTIONS,
         (guint64)n_frames);
  g_assert_cmpuint(n_frames, >, n_actions / 4);
  judge_forget_tensors();
}
