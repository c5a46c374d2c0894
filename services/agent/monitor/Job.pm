# One job in its monitor, from its launch until its last process has gone.
package Job;
use strict;
use warnings;
use Errno qw(EAGAIN);
use Fcntl qw(O_APPEND O_CREAT O_EXCL O_WRONLY);
use Launch;
use Output;
use Sessions;
use System;

my @streams = qw(stdout stderr);
# The end of a longer job is worth the wait for the disk: a power cut would else run it again.
my $flush_after_seconds = 10;

# `tell` is given each entry of the journal, once that is on disk.
sub start {
  my ($class, $request, $identity, $tell) = @_;
  my %fields = (request => $request, tell => $tell, since => time, entries => [], cpu => 0, peak => 0);
  my $self = bless \%fields, $class;
  $self->{output} = Output->new(@$request{qw(folder file_bytes max_output_bytes)});
  $self->{sessions} = Sessions->new($request, $tell);
  my $is_new = sysopen my $journal, $request->{journal}, O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0600;
  my $errno = $! + 0;
  $self->{journal} = $journal if $is_new;
  my $is_recorded = $self->record($request->{header}, $identity);
  my $started = eval {
    $is_recorded or Launch::fail('folder', $is_new ? $! + 0 : $errno);
    Launch::make_folders($request);
    $self->{output}->hold_folder;
    Launch::start($request);
  };
  my $failure = $@;
  # A monitor must not keep the job's file system from being unmounted.
  chdir '/';
  if (!$started) {
    $self->fail(ref $failure ? @$failure{qw(step errno)} : ('fork', 0));
    return $self;
  }
  $self->{sessions}->add_main($started) if $started->{input};
  %$self = (%$self, %$started);
  $self->write($Output::notes, $self->{note}) if defined $self->{note};
  $self->record('{"process":' . System::identify($self->{pid}) . '}');
  return $self;
}

# False if the journal could not be written. The agent is told all the same.
sub record {
  my ($self, @entries) = @_;
  my $text = join '', map { "$_\n" } @entries;
  my $is_written = $self->{journal} && (syswrite($self->{journal}, $text) // 0) == length $text;
  local $!;
  push @{ $self->{entries} }, $text;
  $self->{tell}->($text);
  return $is_written;
}

sub fail {
  my ($self, $step, $errno) = @_;
  $self->record(qq({"failure":{"step":"$step","errno":$errno}}));
}

sub write {
  my ($self, $stream, $data) = @_;
  $self->{output}->append($stream, $data);
  $self->{has_written} = 1;
}

sub pipes {
  my ($self) = @_;
  return grep { defined } @$self{ 'status', @streams };
}

# Reads once from each pipe that `is_ready`. Gives whether there was anything.
sub read_pipes {
  my ($self, $is_ready) = @_;
  my $any;
  for my $name (grep { $self->{$_} && $is_ready->($self->{$_}) } 'status', @streams) {
    my $count = sysread $self->{$name}, my $data, 65536;
    delete $self->{$name} if !$count && (defined $count || $! != EAGAIN);
    next if !$count;
    $any = 1;
    if ($name eq 'status') { $self->take_status($_) for split /\n/, $data }
    else { $self->take_output($name eq 'stderr' ? 1 : 0, $data) }
  }
  return $any;
}

sub take_status {
  my ($self, $line) = @_;
  return $self->fail(split / /, $line) if $line ne 'read-only';
  $self->write($Output::notes, $self->{request}{read_only_note} // '');
}

sub take_output {
  my ($self, $stream, $data) = @_;
  $self->write($stream, $data);
  return if !$self->{file};
  # With the account's rights, so that its disk quota holds.
  Launch::as_account($self->{request}, sub {
    while (length $data) { substr $data, 0, syswrite($self->{file}, $data) || last, '' }
  });
  return if !length $data;
  $self->write($Output::notes, "$self->{request}{output_note}: $!.");
  delete $self->{file};
}

# An exit that came first is recorded first, so the journal's order says whether the exit can have answered the signal.
sub signal {
  my ($self, $name, $entry) = @_;
  return if $self->reap;
  $self->record($entry) if defined $entry;
  return if !$name;
  $self->{is_killed} ||= $name eq 'KILL';
  my @found = System::descendants();
  my %groups = map { $_->[1] => 1 } @found;
  my @processes = $^O eq 'linux' ? map { $_->[0] } @found : -$self->{pid};
  @processes = without_pipe_readers(@processes) if $name eq 'TERM';
  # A signal to a group also reaches what has been forked since the look. A new job is briefly in its monitor's group.
  kill 'KILL', map { -$_ } grep { $_ > 1 && $_ != $$ } keys %groups if $name eq 'KILL';
  kill $name, @processes;
  # A stopped process handles no signal until it is woken.
  kill 'CONT', @processes if $name eq 'TERM';
}

# In `train | tee log`, a `train` that saves on SIGTERM would die of its next print if `tee` were gone. A reader that is
# passed over ends with its input, or at the kill.
sub without_pipe_readers {
  my %is_catching = map { $_ => 1 } grep { System::catches($_, POSIX::SIGTERM()) } @_;
  my %is_fed = map { $_ => 1 } map { System::pipes_of($_, 1, 2) } keys %is_catching;
  my %is_reader;
  while (my @more = grep { !$is_catching{$_} && !$is_reader{$_} && grep { $is_fed{$_} } System::pipes_of($_, 0) } @_) {
    $is_reader{$_} = 1 for @more;
    $is_fed{$_} = 1 for map { System::pipes_of($_, 1) } @more;
  }
  return grep { !$is_reader{$_} } @_;
}

# At its own limit: when the whole machine runs out, the kernel counts only the kill. It is read here because systemd
# may have removed the cgroup by the time that an agent is back.
sub is_out_of_memory {
  my $cgroup = $_[0]{request}{cgroup} // return 0;
  my $events = System::read_file("$cgroup/memory.events");
  return $events =~ /^oom [1-9]/m && $events =~ /^oom_kill [1-9]/m;
}

# Collects the children that have ended. True if none is left.
sub reap {
  my ($self) = @_;
  my ($pid, $status, $cpu, $peak);
  while (($pid, $status, $cpu, $peak) = System::reap() and $pid > 0) {
    $self->{cpu} += $cpu;
    $self->{peak} = $peak if $peak > $self->{peak};
    $self->{exit} = $status if $pid == $self->{pid};
    $self->{sessions}->reaped($pid, $status, $pid == $self->{pid});
  }
  if (defined(my $exit = delete $self->{exit})) {
    my $how = $exit & 127 ? '"signal":' . ($exit & 127) : '"code":' . ($exit >> 8);
    my $at_ms = System::now_ms() // 'null';
    $how .= ',"outOfMemory":true' if $self->is_out_of_memory;
    my $entry = qq({"exit":{$how,"atMs":$at_ms}});
    # With nothing left it goes with the last entry, or the agent would look for leftovers that are not there.
    $pid < 0 ? ($self->{last_exit} = $entry) : $self->record($entry);
  }
  return $pid < 0;
}

# A process outside the job may have been handed a pipe, so this reads only what a pipe can have held.
sub finish {
  my ($self) = @_;
  for (1 .. 32) { last if !$self->read_pipes(sub { 1 }) }
  delete $self->{file};
  $self->{sessions}->hand_over;
  my $unmarked = $self->{output}->finish;
  my $loss = $unmarked ? qq(,"outputEnd":$unmarked) : '';
  $self->record($self->{last_exit} // (), qq({"empty":{"cpuSeconds":$self->{cpu},"peakKiB":$self->{peak}$loss}}));
  System::flush_to_disk($self->{journal}) if $self->{journal} && time - $self->{since} > $flush_after_seconds;
}

1;
