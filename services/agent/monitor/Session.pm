# The input and output of one command that a user is attached to. Both are counted in bytes from their start, so a
# request may be repeated. Nothing of either is written to disk.
package Session;
use strict;
use warnings;
use Errno qw(EAGAIN);
use Output;
use Terminal;

my $most_pieces = 1024;
my $drain_bytes = 1 << 20;
my $kill_after_ms = 5000;
my $end_again_ms = 500;

# `streams` are the handles to read: standard output's, then standard error's.
sub new {
  my ($class, %fields) = @_;
  my %counts = (unwritten => '', received => 0, pieces => [], offset => 0, unread => 0, ended_ms => 0);
  return bless { %counts, heard_ms => Output::now_ms(), %fields }, $class;
}

sub is_full { $_[0]{unread} >= $_[0]{buffer_bytes} || @{ $_[0]{pieces} } >= $most_pieces }

sub to_read { $_[0]->is_full ? () : grep { defined } @{ $_[0]{streams} } }

sub to_write { length $_[0]{unwritten} ? $_[0]{input} // () : () }

sub is_silent { Output::now_ms() - $_[0]{heard_ms} > $_[0]{timeout_ms} }

sub take {
  my ($self, $request) = @_;
  @$self{qw(heard_ms is_watched)} = (Output::now_ms(), 1);
  my $pieces = $self->{pieces};
  $self->{unread} -= length shift(@$pieces)->[1] while @$pieces && $pieces->[0][2] <= ($request->{read} // 0);
  Terminal::resize($self->{input}, @$request{qw(rows columns)}) if $request->{rows} && $self->{is_terminal} && $self->{input};
  $self->take_input($request->{from}, pack('H*', $request->{data} // ''), $request->{end}) if defined $request->{from};
  $self->hang_up if $request->{hang_up};
}

sub take_input {
  my ($self, $from, $data, $is_last) = @_;
  my $known = $self->{received} - $from;
  return if $known < 0 || $known > length $data || $self->{has_all_input} || !$self->{input};
  return if $known < length $data && length $self->{unwritten} >= $self->{buffer_bytes};
  $self->{unwritten} .= substr $data, $known;
  @$self{qw(received has_all_input)} = ($from + length $data, $is_last);
  $self->write_input;
}

sub write_input {
  my ($self) = @_;
  my $input = $self->{input} or return;
  local $SIG{PIPE} = 'IGNORE';
  if (length $self->{unwritten}) {
    my $count = syswrite $input, $self->{unwritten};
    return if !$count && $! == EAGAIN;
    substr $self->{unwritten}, 0, $count // length $self->{unwritten}, '';
    delete $self->{input} if !$count && !$self->{is_terminal};
    $self->{has_news} = 1;
  }
  return if !$self->{has_all_input} || length $self->{unwritten};
  return delete $self->{input} if !$self->{is_terminal};
  # A terminal's end of input holds for one read, and is lost when a program changes the terminal's mode.
  return if Output::now_ms() - $self->{ended_ms} < $end_again_ms;
  syswrite $input, "\x04";
  $self->{ended_ms} = Output::now_ms();
}

sub add_output {
  my ($self, $stream, $data) = @_;
  return if defined $self->{hung_up_ms};
  $self->{unread} += length $data;
  push @{ $self->{pieces} }, [$stream, $data, $self->{offset} += length $data];
  $self->{has_news} = 1;
}

# Gives the number of bytes.
sub read_output {
  my ($self, $is_ready) = @_;
  my ($streams, $total) = ($self->{streams}, 0);
  for my $stream (grep { $streams->[$_] && $is_ready->($streams->[$_]) } 0 .. $#$streams) {
    my $count = sysread $streams->[$stream], my $data, 65536;
    undef $streams->[$stream] if !$count && (defined $count || $! != EAGAIN);
    next if !$count;
    $self->add_output($stream, $data);
    $total += $count;
  }
  return $total;
}

# A pipe stays open until the command has gone, which would else take a part of its input for the whole.
sub hang_up {
  my ($self) = @_;
  return if defined $self->{hung_up_ms};
  @$self{qw(hung_up_ms pieces unread unwritten has_news)} = (Output::now_ms(), [], 0, '', 1);
  $self->signal($_) for qw(HUP CONT);
  @$self{qw(input streams)} = (undef, []) if $self->{is_terminal};
}

# A command that has only just been forked has no group of its own yet.
sub signal {
  my ($self, $name) = @_;
  kill $name, -$self->{pid} or kill $name, $self->{pid} if !defined $self->{exit};
}

sub is_overdue { !defined $_[0]{exit} && defined $_[0]{hung_up_ms} && Output::now_ms() - $_[0]{hung_up_ms} > $kill_after_ms }

# What the command left in the background may write on, so this reads only what a pipe can have held.
sub end {
  my ($self, $status) = @_;
  my $room = $drain_bytes;
  while ($room > 0) { $room -= $self->read_output(sub { 1 }) || last }
  @$self{qw(exit input streams has_news)} = ($status & 127 ? 128 + ($status & 127) : $status >> 8, undef, [], 1);
}

# The fields of a JSON object: see sessions/session-server.ts.
sub describe {
  my ($self, $with_output) = @_;
  my @pieces = map { sprintf '[%d,"%s",%d]', $_->[0], unpack('H*', $_->[1]), $_->[2] } $with_output ? @{ $self->{pieces} } : ();
  my @fields = (qq("received":$self->{received}), '"pieces":[' . join(',', @pieces) . ']');
  push @fields, '"closed":true' if !$self->{input} || $self->{has_all_input};
  push @fields, '"hungUp":true' if defined $self->{hung_up_ms};
  push @fields, qq("exitCode":$self->{exit}) if defined $self->{exit};
  return join ',', @fields;
}

1;
