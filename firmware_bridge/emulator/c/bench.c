// The electronics around a chip: encoders, sonars, switches, the motor bridge and the serial line.
// board.py calls the bench_ functions. Times are microseconds since the bench was made.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "chip.h"

#define NEVER UINT64_MAX
#define LONGEST_SLICE_US 1000
#define BYTE_US (10 * 1000000 / BAUD_RATE + 1)
#define BURST_US 450          // an HC-SR04 sends its burst before it raises ECHO
#define LONGEST_ECHO_US 38000
#define PICKUP_PULSE_US 25000
#define LINE_BYTES 4096

enum { STEP_ENDED = -1, FRAME_SENT = -2 };  // bench_run's results; from 0 up, that sonar was fired

static const uint8_t encoder_pins[WHEELS][2] = {{LEFT_ENCODER_A_PIN, LEFT_ENCODER_B_PIN},
                                                {RIGHT_ENCODER_A_PIN, RIGHT_ENCODER_B_PIN}};
static const uint8_t motor_pins[WHEELS][2] = {{LEFT_PWM_PIN, LEFT_DIR_PIN}, {RIGHT_PWM_PIN, RIGHT_DIR_PIN}};
static const uint8_t echo_pins[] = {SONAR_PINS};

typedef struct {
  double from, to;  // positions at the ends of this step, in counts
  int64_t shown;
  uint64_t next_edge;
} Encoder;

typedef struct {
  uint8_t bytes[LINE_BYTES];
  int length;
} Line;

struct Bench {
  Chip *chip;
  uint64_t now, step_began, step_ends, boots_at;
  Encoder encoders[WHEELS];
  double duty_sum[WHEELS];
  struct {
    uint64_t rises, falls;
  } echoes[sizeof echo_pins];
  int fired_sonar;
  int pickup_edges;
  uint64_t next_pickup_edge, next_byte;
  Line to_chip, from_chip;
  bool frame_sent;
};

static uint64_t sooner(uint64_t a, uint64_t b) { return a < b ? a : b; }

static void set_switch(Bench *bench, uint8_t pin, bool closed) {
  if (pin != NO_PIN) chip_set_pin(bench->chip, pin, !closed);
}

static void plan_edge(const Bench *bench, Encoder *encoder) {
  int64_t last = (int64_t)floor(encoder->to);
  encoder->next_edge = NEVER;
  if (last == encoder->shown) return;
  double edge = last > encoder->shown ? encoder->shown + 1 : encoder->shown;
  double share = fmin(fmax((edge - encoder->from) / (encoder->to - encoder->from), 0), 1);
  encoder->next_edge = bench->step_began + (uint64_t)(share * (bench->step_ends - bench->step_began));
}

static void show_encoder(Bench *bench, int wheel) {
  int phase = bench->encoders[wheel].shown & 3;
  chip_set_pin(bench->chip, encoder_pins[wheel][0], phase == 1 || phase == 2);
  chip_set_pin(bench->chip, encoder_pins[wheel][1], phase >= 2);
}

static uint64_t turn_encoder(Bench *bench, int wheel) {
  Encoder *encoder = &bench->encoders[wheel];
  if (encoder->next_edge <= bench->now) {
    encoder->shown += floor(encoder->to) > encoder->shown ? 1 : -1;
    show_encoder(bench, wheel);
    plan_edge(bench, encoder);
  }
  return encoder->next_edge;
}

static uint64_t sound_echo(Bench *bench, int sonar) {
  uint64_t *rises = &bench->echoes[sonar].rises, *falls = &bench->echoes[sonar].falls;
  uint64_t *edge = *rises != NEVER ? rises : falls;
  if (*edge <= bench->now) {
    chip_set_pin(bench->chip, echo_pins[sonar], edge == rises);
    *edge = NEVER;
  }
  return sooner(*rises, *falls);
}

static uint64_t pass_pickup(Bench *bench) {
  if (bench->pickup_edges > 0 && bench->next_pickup_edge <= bench->now) {
    set_switch(bench, PICKUP_PIN, bench->pickup_edges-- % 2 == 0);
    bench->next_pickup_edge = bench->now + PICKUP_PULSE_US;
  }
  return bench->pickup_edges > 0 ? bench->next_pickup_edge : NEVER;
}

static uint64_t deliver_byte(Bench *bench) {
  Line *line = &bench->to_chip;
  if (line->length > 0 && bench->next_byte <= bench->now) {
    if (bench->now >= bench->boots_at) chip_receive(bench->chip, line->bytes[0]);
    memmove(line->bytes, line->bytes + 1, --line->length);
    bench->next_byte = bench->now + BYTE_US;
  }
  return line->length > 0 ? bench->next_byte : NEVER;
}

// Change the inputs that are due, and say when the next one is.
static uint64_t update_inputs(Bench *bench) {
  uint64_t next = sooner(pass_pickup(bench), deliver_byte(bench));
  for (int wheel = 0; wheel < WHEELS; wheel++) next = sooner(next, turn_encoder(bench, wheel));
  for (int sonar = 0; sonar < SONAR_COUNT; sonar++) next = sooner(next, sound_echo(bench, sonar));
  return next > bench->now ? next : bench->now + 1;
}

void bench_on_byte(Bench *bench, uint8_t byte) {
  Line *line = &bench->from_chip;
  if (byte == 0 && line->length > 1) bench->frame_sent = true;
  if (line->length < LINE_BYTES) line->bytes[line->length++] = byte;
}

void bench_on_trigger(Bench *bench, uint8_t pin) {
  for (int sonar = 0; sonar < SONAR_COUNT; sonar++) {
    if (echo_pins[sonar] == pin) bench->fired_sonar = sonar;
  }
}

Bench *bench_new(const char *program, uint32_t start_micros, uint32_t start_counts) {
  Bench *bench = calloc(1, sizeof *bench);
  if (bench) bench->chip = chip_new(bench, program, (StartValues){start_micros, start_counts});
  if (!bench || !bench->chip) {
    free(bench);
    return NULL;
  }
  bench->fired_sonar = -1;
  for (size_t i = 0; i < sizeof echo_pins; i++) bench->echoes[i].rises = bench->echoes[i].falls = NEVER;
  for (int sonar = 0; sonar < SONAR_COUNT; sonar++) chip_set_pin(bench->chip, echo_pins[sonar], false);
  for (int wheel = 0; wheel < WHEELS; wheel++) show_encoder(bench, wheel);
  set_switch(bench, PICKUP_PIN, false);
  return bench;
}

void bench_free(Bench *bench) {
  chip_free(bench->chip);
  free(bench);
}

void bench_reset(Bench *bench, uint32_t bootloader_micros) {
  chip_reset(bench->chip);
  bench->boots_at = bench->now + bootloader_micros;
}

void bench_hang(Bench *bench) { chip_hang(bench->chip); }

uint64_t bench_micros(const Bench *bench) { return bench->now; }

// The bridge's output right now, -1 to 1.
double bench_duty(const Bench *bench, int wheel) {
  double pwm = chip_output(bench->chip, motor_pins[wheel][0]);
  double other = chip_output(bench->chip, motor_pins[wheel][1]);
  return MOTOR_DRIVER == DRIVER_L298N ? pwm - other : pwm * (1 - 2 * other);
}

double bench_mean_duty(const Bench *bench, int wheel) {
  return bench->now > bench->step_began ? bench->duty_sum[wheel] / (bench->now - bench->step_began) : 0;
}

// The encoders move evenly to these positions during the step; the other inputs change at once.
void bench_begin_step(Bench *bench, uint64_t ends, double left_counts, double right_counts, bool bumped,
                      bool charging, int new_pickups, double volts) {
  bench->step_began = bench->now;
  bench->step_ends = ends;
  for (int wheel = 0; wheel < WHEELS; wheel++) {
    Encoder *encoder = &bench->encoders[wheel];
    encoder->from = encoder->to;
    encoder->to = wheel == LEFT ? left_counts : right_counts;
    plan_edge(bench, encoder);
    bench->duty_sum[wheel] = 0;
  }
  set_switch(bench, BUMPER_PIN, bumped != BUMPER_NORMALLY_CLOSED);
  set_switch(bench, DOCK_PIN, charging);
  bench->pickup_edges += 2 * new_pickups;
  if (BATTERY_PIN != NO_PIN) {
    chip_set_analog(bench->chip, BATTERY_PIN, fmin(fmax(volts * 1000 / BATTERY_FULL_SCALE_MV, 0), 1) * 5000);
  }
}

// Run until something needs the caller's attention.
int bench_run(Bench *bench) {
  for (;;) {
    if (bench->fired_sonar >= 0) {
      int sonar = bench->fired_sonar;
      bench->fired_sonar = -1;
      return sonar;
    }
    if (bench->frame_sent) {
      bench->frame_sent = false;
      return FRAME_SENT;
    }
    if (bench->now >= bench->step_ends) return STEP_ENDED;
    uint64_t until = sooner(update_inputs(bench), sooner(bench->step_ends, bench->now + LONGEST_SLICE_US));
    uint32_t slice = until - bench->now;
    for (int wheel = 0; wheel < WHEELS; wheel++) bench->duty_sum[wheel] += bench_duty(bench, wheel) * slice;
    if (bench->now >= bench->boots_at) chip_run(bench->chip, slice);
    bench->now = until;
  }
}

// If no echo comes in time, ECHO stays high for `hold_seconds`.
void bench_echo(Bench *bench, int sonar, double metres, double hold_seconds) {
  double pulse = fmax(metres * 2e6 / 343, 100);
  if (pulse > LONGEST_ECHO_US) pulse = fmin(hold_seconds, 1e6) * 1e6;
  bench->echoes[sonar].rises = bench->now + BURST_US;
  bench->echoes[sonar].falls = bench->now + BURST_US + (uint64_t)pulse;
}

// As on a real line, what does not fit is lost.
void bench_write(Bench *bench, const uint8_t *bytes, int length) {
  Line *line = &bench->to_chip;
  if (length > LINE_BYTES - line->length) length = LINE_BYTES - line->length;
  memcpy(line->bytes + line->length, bytes, length);
  line->length += length;
}

// `bytes` has room for LINE_BYTES.
int bench_read(Bench *bench, uint8_t *bytes) {
  int length = bench->from_chip.length;
  memcpy(bytes, bench->from_chip.bytes, length);
  bench->from_chip.length = 0;
  return length;
}
